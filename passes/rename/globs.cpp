#include "globs.h"

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::renaming {
namespace {

/// The first * that is not inside [...].
std::size_t find_star(const std::string& glob) {
  for (std::size_t at = 0; at < glob.size(); ++at) {
    if (glob[at] == '*') return at;
    if (glob[at] != '[') continue;
    const bool is_negated = at + 1 < glob.size() && (glob[at + 1] == '!' || glob[at + 1] == '^');
    const std::size_t close = glob.find(']', at + (is_negated ? 3 : 2));
    if (close != std::string::npos) at = close;
  }
  return std::string::npos;
}

/// Takes `glob` and `name` past the first *, and returns what it stands for.
std::string take_star(std::string& glob, std::size_t star, std::string& name) {
  const std::string before = glob.substr(0, star);
  glob.erase(0, star + 1);
  std::size_t start = 0;
  while (start < name.size() && !matches_glob(before, name.substr(0, start))) ++start;
  std::size_t end = start;
  while (end < name.size() && !matches_glob(glob, name.substr(end))) ++end;
  std::string taken = name.substr(start, end - start);
  name.erase(0, end);
  return taken;
}

}  // namespace

std::string fill_stars(const std::string& from, const std::string& to, const std::string& name) {
  std::string glob = from;
  std::string rest = name;
  std::string filled;
  for (const char letter : to) {
    if (letter != '*') {
      filled += letter;
      continue;
    }
    const std::size_t star = find_star(glob);
    if (star == std::string::npos)
      throw Error(ErrorCode::invalid_argument, quote(to) + " has more * than " + quote(from));
    filled += take_star(glob, star, rest);
  }
  return filled;
}

}  // namespace onnx_surgeon::renaming
