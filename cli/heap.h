#pragma once

namespace onnx_surgeon::cli {

/// Asks for a heap of huge pages. A large graph is millions of small objects, and faulting them in
/// 4 KiB at a time takes a fifth of a run. Where the system declines, nothing changes.
void prefer_huge_pages();

}  // namespace onnx_surgeon::cli
