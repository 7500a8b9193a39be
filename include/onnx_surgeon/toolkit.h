#pragma once

// What passes are written with. Ours use nothing else; docs/plugins.md is the guide.

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/edits.h"
#include "onnx_surgeon/evaluate.h"
#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/files.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/pattern.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/report.h"
#include "onnx_surgeon/rewrite.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/text.h"
#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"
