// JSON merge patches (RFC 7386): mappings merge, lists are replaced whole, and null deletes.
#pragma once

#include "base/format/json.h"

// The patch that turns `from` into `to`. Between two mappings it names only the members that differ.
Json MakeMergePatch(JsonView from, JsonView to);

Json ApplyMergePatch(JsonView target, JsonView patch);
