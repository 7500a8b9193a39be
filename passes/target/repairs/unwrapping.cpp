// Sequences, Optionals and Ifs that are decided before the model runs.

#include "families.h"
#include "onnx_surgeon/unwrap.h"

namespace onnx_surgeon::repairs {

void add_unwrapping(Repairs& repairs) {
  repairs.push_back(
      {{"inline-if", {"If"}, inline_taken_branch}, "put the branch that it takes in its place"});
  repairs.push_back(
      {{"scan-appended-tensors",
        {"Loop", "SequenceEmpty", "ConcatFromSequence", "SequenceAt", "SequenceLength"},
        scan_appended_tensors},
       "collect the loop's tensors in a scan output, not a sequence"});
  repairs.push_back({{"unwrap-sequence",
                      {"SequenceEmpty", "SequenceConstruct", "SplitToSequence", "SequenceInsert",
                       "SequenceErase", "SequenceAt", "SequenceLength", "ConcatFromSequence"},
                      unwrap_sequence},
                     "use the sequence's tensors directly"});
  repairs.push_back({{"unroll-sequence-map", {"SequenceMap"}, unroll_sequence_map},
                     "copy its body for each element"});
  repairs.push_back({{"unwrap-optional",
                      {"Optional", "OptionalHasElement", "OptionalGetElement"},
                      unwrap_optional},
                     "use the optional's content directly"});
}

}  // namespace onnx_surgeon::repairs
