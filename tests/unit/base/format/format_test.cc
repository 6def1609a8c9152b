#include <fmt/format.h>

#include "base/format/json.h"
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "tests/unit/support/values.h"

namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string Nested(size_t depth, const std::string& inner = "") {
  return std::string(depth, '[') + inner + std::string(depth, ']');
}

TEST(ThrowawayJson, ReadsAsAnyOtherAndLeavesTheHeapInUseAfterAFailure) {
  const std::string text = R"({"list": [1, {"key": "a text too long to stand in its node"}], "empty": {}})";
  EXPECT_TRUE(ThrowawayJson(text).View() == Json::Parse(text).View());
  const std::string cut = text.substr(0, 65);
  EXPECT_EQ(FailureOf([&] { ThrowawayJson(cut).View(); }), FailureOf([&] { Json::Parse(cut); }));
  const Json copy{ThrowawayJson(text).View()};
  EXPECT_TRUE(copy == Json::Parse(text));
}

TEST(Json, SkipsAByteOrderMark) { EXPECT_EQ(Json::Parse("\xef\xbb\xbf{\r\n\"a\": 1}\r\n").Dump(), R"({"a":1})"); }

TEST(Json, PassesOverBlanksOfAnyLengthAndNothingElse) {
  for (size_t length = 0; length < 20; ++length) {
    const std::string spaces(length, ' ');
    EXPECT_EQ(Json::Parse(fmt::format("{0}[{0}1,\r\n{0}\t{0}\"{0}\"]{0}", spaces)).Dump(), "[1,\"" + spaces + "\"]");
    EXPECT_THAT(FailureOf([&] { Json::Parse(fmt::format("[\n{}\v1]", spaces)); }), HasSubstr("line 2"));
  }
}

TEST(Json, RefusesBadTextWithItsLine) {
  const std::vector<Refusal> cases = {{"", "line 1"},       {"{\n\"a\": 1,\n}", "line 3"}, {"{} {}", "line 1"},
                                      {"[1,\n2", "line 2"}, {"\"\xff\"", "line 1"},        {"{}\0{}"s, "NUL"}};
  for (const Refusal& c : cases) EXPECT_THAT(FailureOf([&] { Json::Parse(c.input); }), HasSubstr(c.message));
}

TEST(Json, NumbersAreExactOrRefused) {
  EXPECT_EQ(Json::Parse("[-9223372036854775808, 18446744073709551615, -0.1, 25E-1, 1e+2]").Dump(),
            "[-9223372036854775808,18446744073709551615,-0.1,2.5,100.0]");
  for (const std::string& text : {"0." + std::string(400, '0') + "1", "1e-400"s, "2e308"s, "-1000000e308"s})
    EXPECT_THAT(FailureOf([&] { Json::Parse(text); }), HasSubstr("line 1: not valid JSON: A number is out of range"));
}

TEST(Json, HalfASurrogatePairIsRefused) {
  EXPECT_EQ(Json::Parse(R"("\ud7a3")").View().String(), "힣");
  for (const char* text : {R"("\udc00")", R"({"\udfff": 1})", R"("\ud800")"})
    EXPECT_THAT(FailureOf([&] { Json::Parse(text); }), HasSubstr("surrogate pair"));
}

TEST(Json, LimitsNesting) {
  EXPECT_EQ(Json::Parse(Nested(100)).Dump(), Nested(100));
  EXPECT_THAT(FailureOf([] { Json::Parse(Nested(101)); }), HasSubstr("limit of 100"));
  EXPECT_THAT(FailureOf([] { SplitItems(Nested(1'000'000)); }), HasSubstr("limit of 100"));
}

TEST(Json, TheLaterOfTwoEqualKeysCounts) {
  const Json json = Json::Parse(R"({"a": "first", "a": "last"})");
  EXPECT_EQ(json["a"].String(), "last");
  EXPECT_EQ(json.View().StringsByKey().at("a"), "last");
}

TEST(Json, NullReadsAsAbsent) {
  const Json json = Json::Parse(R"({"a": null})");
  for (const char* key : {"a", "b"}) {
    EXPECT_FALSE(json[key].Exists());
    EXPECT_EQ(json[key]["deeper"].Integer(7), 7);
    EXPECT_THAT(json[key].Items(), IsEmpty());
  }
}

TEST(Json, AWholeNumberMayHaveAPointOrAnExponent) {
  const Json json = Json::Parse(R"({"a": 3.0, "b": 1e3, "c": 1.5, "d": 1e19, "e": "3"})");
  EXPECT_EQ(json["a"].Integer(), 3);
  EXPECT_EQ(json["b"].Integer(), 1000);
  for (const char* key : {"c", "d"}) EXPECT_THAT(FailureOf([&] { json[key].Integer(); }), HasSubstr("a whole number"));
  EXPECT_THAT(FailureOf([&] { json["e"].Integer(); }), HasSubstr("without quotes"));
}

TEST(Json, TheIndentedFormEscapesWhatSteersATerminal) {
  EXPECT_EQ(Json("\x1b\u009b£").View().DumpIndented(), "\"\\u001B\\u009b£\"\n");
}

TEST(Json, ErrorsNameTheField) {
  const Json json = Json::Parse(R"({"spec": {"containers": [{}, {"name": 5, "token": "hunter2"}]}})");
  const JsonView container = json["spec"]["containers"].Items().at(1);
  EXPECT_THAT(FailureOf([&] { container["name"].String(); }), HasSubstr("spec.containers[1].name: expected text"));
  EXPECT_EQ(FailureOf([&] { container["image"].Required(); }), "spec.containers[1].image: is missing");
  EXPECT_THAT(FailureOf([&] { json["spec"].Items(); }), HasSubstr("spec: expected a list"));
  EXPECT_THAT(FailureOf([&] { container["token"].Integer(); }), Not(HasSubstr("hunter2")));
}

TEST(Json, EqualityIgnoresTheOrderOfMembersButNotOfItems) {
  EXPECT_EQ(Json::Parse(R"({"a":1,"b":2})"), Json::Parse(R"({"b":2,"a":1})"));
  EXPECT_NE(Json::Parse("[1,2]"), Json::Parse("[2,1]"));
}

TEST(SplitItems, GivesTheTextOfEachTopLevelItem) {
  const SplitList list = SplitItems(R"({"items": [{"a":"}"}, {"items":[{}]}], "metadata": {"items": [{}]}})");
  EXPECT_THAT(list.items, ElementsAre(R"({"a":"}"})", R"({"items":[{}]})"));
  EXPECT_THAT(list.rest, IsJson("{items: [], metadata: {items: [{}]}}"));
  EXPECT_THAT(SplitItems(R"({"items": null})").items, IsEmpty());
}

TEST(Yaml, ReadsAsKubectlDoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[yes, No, on, OFF, ~, null]", "[true,false,true,false,null,null]"},
      {"[010, 0x1f, 1_000, -3, 2.0, 1e3, 0.5]", "[8,31,1000,-3,2,1000,0.5]"},
      {"['yes', \"1\", !!str 2, 1Gi, 0-3, 1.2.3, 2024-01-01]", R"(["yes","1","2","1Gi","0-3","1.2.3","2024-01-01"])"},
      {"\xef\xbb\xbfkey: 1\r\ntext: |\r\n  one\r\n  two\r\n", R"({"key":1,"text":"one\ntwo\n"})"},
      {"\xef\xbb\xbf{\"key\": 1}", R"({"key":1})"},
      {"1: a", R"({"1":"a"})"},
      {"{a: b}", R"({"a":"b"})"},
      {R"({"a": "\/\ud83d\ude00"})", R"({"a":"/😀"})"},
      {"a: &list [1]\nb: *list", R"({"a":[1],"b":[1]})"},
      {"a: &base {p: 1, q: 2}\nb: {<<: *base, q: 3}", R"({"a":{"p":1,"q":2},"b":{"p":1,"q":3}})"},
      {"<<: [{p: 1}, {p: 2, q: 2}]", R"({"p":1,"q":2})"},
      {"'<<': 1", R"({"<<":1})"},
  };
  for (const auto& [yaml, json] : cases) EXPECT_EQ(ParseDocument(yaml), Json::Parse(json)) << yaml;
}

TEST(Yaml, EmptyDocumentsAreNull) {
  const std::string text = "---\n# A comment.\n---\na: 1\n---\n";
  EXPECT_THAT(ParseDocuments(text), ElementsAre(Json(), Json::Parse(R"({"a":1})"), Json()));
  EXPECT_EQ(ParseDocument(text).Dump(), R"({"a":1})");
  for (const char* empty : {"", " \n", "# A comment.\n"}) EXPECT_EQ(ParseDocument(empty), Json());
}

TEST(Yaml, JoinedFilesAreSeveralDocuments) {
  for (const char* text :
       {"{\"a\": 1}\n{\"b\": 2}\n", "\ufeff{\"a\":1}{\"b\":2}", "{\"a\": 1}\n---\n{\"b\": 2}",
        "\ufeffa: 1\r\n---\r\n\ufeffb: 2\r\n", "a: 1\n\ufeff---\nb: 2", "\ufeff{\"a\": 1}\r\n\ufeff{\"b\": 2}\r\n"})
    EXPECT_THAT(ParseDocuments(text), ElementsAre(IsJson("a: 1"), IsJson("b: 2"))) << text;
}

TEST(Yaml, RefusesBadTextWithItsCause) {
  const std::vector<Refusal> cases = {
      {"a: 1\nb: 2\na: 3", "line 3: the key \"a\" is given twice"},
      {"a:\n\tb: 1", "tabs"},
      {"a: 1\nb: *nowhere", "line 2: no anchor &nowhere"},
      {"a: &self [*self]", "no anchor &self"},
      {"a: &first 1\n---\nb: *first", "no anchor &first"},
      {"<<: text", "merge key"},
      {"a: {{ .Values.name }}", "template"},
      {"a: 'open", "not valid YAML"},
      {"a: 1\n# Z\xfcrich", "line 2: not valid text"},
      {"a:\n  b: 1\n\u00a0\u00a0c: 2", "line 3: a no-break space"},
      {"a:\u00a01\nb: 2", "line 1 has a no-break space"},
      {"// Ours.\n{\n\"a\": 1}", "line 1: not valid JSON: It takes no comments"},
      {"```yaml\na: 1\n```", "Markdown"},
      {"{\n// Ours.\n\"a\": 1}", "line 2: not valid JSON: It takes no comments"},
      {"{\"a\": 1}\n{\"b\": 2\n\"c\": 3}", "line 3: not valid JSON: Missing a comma"},
      {"a: 1\n---\nb: 2", "expected one document, found 2"},
  };
  for (const Refusal& c : cases) EXPECT_THAT(FailureOf([&] { ParseDocument(c.input); }), HasSubstr(c.message));
}

TEST(Yaml, LimitsNestingThroughAliasesToo) {
  EXPECT_EQ(ParseDocument(Nested(100)).Dump(), Nested(100));
  EXPECT_THAT(FailureOf([] { ParseDocument(Nested(101)); }), HasSubstr("limit of 100"));
  EXPECT_THAT(FailureOf([] { ParseDocument("a: &deep " + Nested(60) + "\nb: " + Nested(60, "*deep")); }),
              HasSubstr("limit of 100"));
}

TEST(Yaml, LimitsTheSizeWithAliasesExpanded) {
  constexpr size_t kLimit = size_t{1} << 20U;
  std::string bomb = "a0: &a0 [text]\n";
  for (int level = 1; level < 30; ++level) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(FailureOf([&] { ParseDocuments(bomb, kLimit); }), HasSubstr("aliases expand past the limit of 1 MiB"));
  EXPECT_THAT(FailureOf([] { ParseDocuments(std::string(kLimit + 1, 'a'), kLimit); }), HasSubstr("limit of 1 MiB"));
}

TEST(ToYaml, WritesBlockStyleAndQuotesWhatWouldChangeType) {
  EXPECT_EQ(
      ToYaml(Json::Parse(R"({"zones":[{"name":"0","size":"1Gi"}],"at":"2030-01-01T00:00:00Z","count":2})").View()),
      "zones:\n- name: \"0\"\n  size: 1Gi\nat: \"2030-01-01T00:00:00Z\"\ncount: 2\n");
}

TEST(ToYaml, ReadsBackAsTheSameValue) {
  const Json json = Json::Parse(R"({
    "text": ["", "yes", "n", "null", "~", "010", "0x1f", "1e3", "1_0", "- a", "a: b", "#c", "*d", " e ", "f\ng\n",
             "\u001b\u0000", "节点", "\u00a0h"],
    "other": [null, true, -5, 0.25, 9223372036854775807, {}, []],
    "<<": {"on": 1, "0": 2, "": 3, "\u00a0": 4}})");
  EXPECT_EQ(ParseDocument(ToYaml(json.View())), json);
}

TEST(MergePatch, NamesOnlyWhatDiffersAndRestoresIt) {
  struct Case {
    std::string from;
    std::string to;
    std::string patch;
  };
  const std::vector<Case> cases = {
      {"{a: 1}", "{a: 1}", "{}"},
      {"{a: 1, b: 2}", "{a: 1, b: 3, c: 4}", "{b: 3, c: 4}"},
      {"{a: 1, b: 2}", "{a: 1}", "{b: null}"},
      {"{a: {b: 1, c: 2, d: 3}}", "{a: {b: 1, c: 5}}", "{a: {c: 5, d: null}}"},
      {"{a: {b: 1}}", "{a: {}}", "{a: {b: null}}"},
      {"{}", "{a: {}}", "{a: {}}"},
      {"{a: [1, 2]}", "{a: [1, 3]}", "{a: [1, 3]}"},
      {"{a: text}", "{a: {b: 1}}", "{a: {b: 1}}"},
      {"{a: 1}", "[1]", "[1]"},
  };
  for (const Case& c : cases) {
    EXPECT_THAT(MakeMergePatch(Yaml(c.from).View(), Yaml(c.to).View()), IsJson(c.patch));
    EXPECT_THAT(ApplyMergePatch(Yaml(c.from).View(), Yaml(c.patch).View()), IsJson(c.to));
  }
}

TEST(MergePatch, NeverStoresANull) {
  EXPECT_THAT(ApplyMergePatch(Yaml("{}").View(), Yaml("{a: {b: null}, c: null}").View()), IsJson("{a: {}}"));
}

}  // namespace
