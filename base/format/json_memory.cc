#include <cstdlib>

#include "base/format/json.h"

namespace {

thread_local std::pmr::memory_resource* current_arena = nullptr;

}  // namespace

void* JsonAllocator::Malloc(size_t size) {
  if (size == 0) return nullptr;
  return current_arena == nullptr ? std::malloc(size) : current_arena->allocate(size, alignof(RawJson));
}

// The parser sizes each node exactly, so this is never of an arena's.
void* JsonAllocator::Realloc(void* old, size_t old_size, size_t size) {
  return rapidjson::CrtAllocator().Realloc(old, old_size, size);
}

void JsonAllocator::Free(void* memory) {
  if (current_arena == nullptr) std::free(memory);
}

ThrowawayJson::ThrowawayJson(std::string_view text) : arena_(text.size() + 1) {
  current_arena = &arena_;
  try {
    json_ = std::pmr::polymorphic_allocator<>(&arena_).new_object<Json>(Json::Parse(text));
  } catch (...) {
    current_arena = nullptr;
    throw;
  }
  current_arena = nullptr;
}
