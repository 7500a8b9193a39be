#include "efficient_nms.h"
#include "onnx_surgeon/passes/add_nms.h"
#include "onnx_surgeon/registry.h"

ONNX_SURGEON_PLUGIN(registry) {
  using Options = onnx_surgeon::AddNmsOptions;
  registry
      .add_pass("add-nms", "End a Paddle or YOLO detector in TensorRT's EfficientNMS_TRT node",
                onnx_surgeon::add_nms)
      .option("topk", &Options::topk,
              "The most detections for one picture; by default a replaced NMS's, or 100")
      .alias("topk-all")
      .option("iou-thres", &Options::iou_thres,
              "A box whose IoU with a better one reaches this goes; by default a replaced NMS's, "
              "or 0.45")
      .option("conf-thres", &Options::conf_thres,
              "The lowest score that is kept; by default a replaced NMS's, or 0.25")
      .option("batch-size", &Options::batch_size, "Fix the batch size of the inputs")
      .option("img-size", &Options::img_size, "Fix an open picture size: SIDE or HEIGHTxWIDTH")
      .option("background-class", &Options::background_class,
              "A class to ignore, or -1 for none; by default a replaced NMS's")
      .option("class-agnostic", &Options::class_agnostic,
              "Let boxes suppress those of other classes")
      .option("domain", &Options::domain,
              "The node's domain; may be empty, which ONNX's checker refuses")
      .option("keep-scale-factor", &Options::keep_scale_factor,
              "Keep Paddle's scale_factor input, and give boxes in the original picture's pixels")
      .option("layout", &Options::layout,
              "Read the head as ppyoloe, picodet, yolov5, yolov6, yolov7, yolov8, yolo11 or yolox")
      .option("best-class-only", &Options::best_class_only, "Give each box its best class alone")
      .option("classes", &Options::classes, "Keep only these classes, such as 0,2")
      .option("boxes", &Options::boxes, "The value that holds the boxes, for any other detector")
      .option("scores", &Options::scores, "The value that holds the scores, for any other detector")
      .option("box-coding", &Options::box_coding,
              "corners or centre (and size), with -yx if y comes first, where the graph does not "
              "show it")
      .option("score-activation", &Options::score_activation,
              "none, or sigmoid for logits, where the graph does not show it");
  registry.add_operator(onnx_surgeon::nms::custom_operator());
}
