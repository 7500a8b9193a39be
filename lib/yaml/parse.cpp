// Builds a Tree from yaml-cpp's events, which, unlike its own tree, show repeated keys and let the
// limits apply before memory is spent.

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "onnx_surgeon/files.h"
#include "yaml/tree.h"

namespace onnx_surgeon::yaml {
namespace {

using Kind = Node::Kind;

/// As YAML has it for keys without a '?'. Every item of a list holds a copy of its key.
constexpr std::size_t longest_key = 1024;

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  const Branch& root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp reports a stray comma as an endless row of empty documents.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw error_at(file_, mark.line + 1, "this is not valid YAML: unexpected text");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish({}, mark.line + 1, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    finish({.kind = Kind::scalar,
            .text = value,
            .offset = static_cast<std::size_t>(mark.pos),
            // Long text counts for more, or aliases could multiply it without bound.
            .value_count = 1 + value.size() / 256},
           mark.line + 1, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw error_at(file_, mark.line + 1, "an alias refers to the value that holds it");
    }
    attach(found->second, mark.line + 1);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark.line + 1, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark.line + 1, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Tree tree;
    int line = 0;
    YAML::anchor_t anchor = YAML::NullAnchor;
    /// In a map: the key that waits for its value, and the line of each key so far.
    std::optional<Branch> entry{};
    std::unordered_map<std::string, int> key_lines{};
  };

  Error too_deep(int line) const {
    return error_at(file_, line, fmt::format("values are nested more than {} deep", max_depth),
                    ErrorCode::limit_exceeded);
  }

  void open(Kind kind, int line, YAML::anchor_t anchor) {
    if (open_.size() >= max_depth) throw too_deep(line);
    open_.push_back({.tree = {.kind = kind}, .line = line, .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.key_lines.contains("<<")) merge_defaults(done);
    finish(std::move(done.tree), done.line, done.anchor);
  }

  // `<<: *other` brings in the entries of other maps that this one lacks.
  void merge_defaults(Open& map) const {
    std::vector<Branch>& entries = map.tree.branches;
    const auto merge_key = std::ranges::find(entries, "<<", &Branch::key);
    const Branch merged = std::move(*merge_key);
    entries.erase(merge_key);
    for (const Branch& source :
         merged.tree->kind == Kind::list ? merged.tree->branches : std::vector{merged}) {
      if (source.tree->kind != Kind::map) throw error_at(file_, merged.line, "'<<' needs a map");
      for (const Branch& entry : source.tree->branches) {
        if (map.key_lines.emplace(entry.key, entry.line).second) entries.push_back(entry);
      }
    }
  }

  void finish(Tree tree, int line, YAML::anchor_t anchor) {
    const auto shared = std::make_shared<const Tree>(std::move(tree));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    attach(shared, line);
  }

  void attach(const std::shared_ptr<const Tree>& tree, int line) {
    if (open_.empty()) return set_root(tree, line);
    Open& parent = open_.back();
    parent.tree.value_count += tree->value_count;
    parent.tree.depth = std::max(parent.tree.depth, tree->depth + 1);
    if (parent.tree.depth > max_depth) throw too_deep(line);
    if (parent.tree.value_count > max_values) {
      throw error_at(file_, line,
                     fmt::format("with aliases expanded, it has more than {} values", max_values),
                     ErrorCode::limit_exceeded);
    }
    if (parent.tree.kind == Kind::list) {
      parent.tree.branches.push_back({"", line, tree});
    } else if (parent.entry) {
      parent.tree.branches.push_back({parent.entry->key, parent.entry->line, tree});
      parent.entry.reset();
    } else {
      set_key(parent, *tree, line);
    }
  }

  void set_key(Open& map, const Tree& key, int line) const {
    if (key.kind != Kind::scalar) throw error_at(file_, line, "a key must be a word");
    if (key.text.size() > longest_key) {
      throw error_at(file_, line, fmt::format("a key may have at most {} bytes", longest_key),
                     ErrorCode::limit_exceeded);
    }
    const auto [first, is_new] = map.key_lines.emplace(key.text, line);
    if (!is_new) {
      throw error_at(file_, line,
                     fmt::format("key {} is repeated from line {}", quote(key.text), first->second))
          .hint("keep one of them");
    }
    map.entry = Branch{key.text, line, nullptr};
  }

  void set_root(const std::shared_ptr<const Tree>& tree, int line) {
    if (tree->kind == Kind::null) return;
    if (root_.tree) {
      throw error_at(file_, line, "a second document starts here")
          .hint("keep one document: remove the '---' between them, or indent both parts alike");
    }
    root_ = {"", line, tree};
  }

  std::string file_;
  Branch root_;
  int document_start_ = -1;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, std::shared_ptr<const Tree>> anchors_;
};

}  // namespace

Error error_at(const std::string& file, int line, std::string cause, ErrorCode code) {
  return Error(code, std::move(cause)).at(fmt::format("{}:{}", printable(file), line));
}

Node parse(std::string_view bytes, const std::string& file) {
  if (bytes.size() > max_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a YAML file may have at most {} bytes", max_bytes))
        .at(printable(file));
  }
  std::istringstream text(plain_text(bytes, file));
  TreeBuilder builder(file);
  try {
    YAML::Parser parser(text);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& fault) {
    throw error_at(file, std::max(fault.mark.line + 1, 1),
                   "this is not valid YAML: " + printable(fault.msg))
        .hint("check the brackets, colons and indentation on this line and the one before");
  }
  const Branch& root = builder.root();
  if (!root.tree) throw Error(ErrorCode::invalid_file, "the file is empty").at(printable(file));
  return {root.tree, file, "", root.line};
}

Node load(const std::filesystem::path& path) {
  return parse(read_file(path, max_bytes), path.string());
}

}  // namespace onnx_surgeon::yaml
