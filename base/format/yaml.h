// YAML as kubectl reads it: version 1.1's scalars (`yes` is true, `010` is 8), anchors and merge keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/format/json.h"

// Every document of a YAML or JSON text, in order; an empty document is null. Fails with the line and cause, and
// when the text nests deeper than kMaxNesting or is, with its aliases expanded, larger than `max_bytes`.
std::vector<Json> ParseDocuments(std::string_view text, size_t max_bytes = kMaxFileBytes);

// The same for one of several texts that share the limit. `bytes_used` is what the earlier ones took, and grows.
std::vector<Json> ParseDocuments(std::string_view text, size_t max_bytes, size_t& bytes_used);

// The only non-empty document, or null.
Json ParseDocument(std::string_view text, size_t max_bytes = kMaxFileBytes);

// Whether a file of a folder counts: it ends in .yaml, .yml or .json in any case, and is not hidden.
bool IsManifestName(std::string_view name);

enum class Subfolders : uint8_t { kSkip, kEnter };

// The path itself, unless it is a folder: then its files that count, in order. Fails if it has none. Hidden folders
// and links to folders are never entered, and a pipe in a folder is not waited for.
std::vector<Path> ManifestFilesAt(const Path& path, Subfolders subfolders = Subfolders::kSkip);

// What an unquoted scalar stands for.
Json ResolvePlainScalar(std::string_view text);

// Compact puts a short list or mapping of scalars on one line.
enum class YamlStyle : uint8_t { kBlock, kCompact };

std::string ToYaml(JsonView value, YamlStyle style = YamlStyle::kBlock);
