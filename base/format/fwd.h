// For headers that only name the JSON types, and so can spare their users RapidJSON.
#pragma once

#include <map>
#include <string>

class Json;
class JsonView;

using StringMap = std::map<std::string, std::string, std::less<>>;
