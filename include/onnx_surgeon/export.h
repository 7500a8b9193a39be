#pragma once

/// Marks what the shared libraries export; everything else is hidden.
#define ONNX_SURGEON_API __attribute__((visibility("default")))
