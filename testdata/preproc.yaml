# For detector.onnxtxt and scene.png: pixels from 0 to 255 become -1 to 1.
norm:
  - std: [127.5, 127.5, 127.5]
  - mean: [127.5, 127.5, 127.5]
preproc:
  - hw: [384, 576]
  # BGR to RGB, reserved, reserved, packed pixels, crop
  - control: [false, false, false, false, false]
