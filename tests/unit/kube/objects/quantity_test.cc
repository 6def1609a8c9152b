#include "kube/objects/quantity.h"

#include "tests/unit/support/values.h"

namespace kube {
namespace {

using testing::HasSubstr;

Quantity Q(std::string_view text) { return Quantity::Parse(text); }

TEST(Quantity, PrintsTheCanonicalForm) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"0", "0"},        {"-0Gi", "0"},        {"1.", "1"},        {".5", "500m"},
      {"+007", "7"},     {"1.5", "1500m"},     {"-1.5", "-1500m"}, {"1000m", "1"},
      {"1000", "1k"},    {"1024", "1024"},     {"0.000001", "1u"}, {"1.5Gi", "1536Mi"},
      {"1024Mi", "1Gi"}, {"1000Ki", "1000Ki"}, {"0.5Ki", "512"},   {"1.1Ki", "1126400m"},
      {"7Ei", "7Ei"},    {"1E", "1E"},         {"1E3", "1e3"},     {"1e+3", "1e3"},
      {"1.2e4", "12e3"}, {"1e2", "100"},       {"5e-1", "500e-3"}};
  for (const auto& [text, canonical] : cases) EXPECT_EQ(Q(text).ToString(), canonical) << text;
}

TEST(Quantity, ComparesByValue) {
  EXPECT_EQ(Q("1Ki"), Q("1024"));
  EXPECT_EQ(Q("1e3"), Q("1k"));
  EXPECT_EQ(Quantity::Milli(250), Q("0.25"));
  EXPECT_LT(Q("1G"), Q("1Gi"));
  EXPECT_LT(Q("-1"), Q("1n"));
}

TEST(Quantity, PlainFormsReadAsTheirLongerSpellings) {
  for (const std::string number : {"0", "1", "007", "1500", "4294967295", "4294967296"}) {
    for (const std::string suffix : {"", "m", "Mi", "Gi"}) {
      const Quantity plain = Quantity::Parse(number + suffix);
      const Quantity longer = Quantity::Parse(fmt::format("+{}.0{}", number, suffix));
      EXPECT_EQ(plain, longer) << number << suffix;
      EXPECT_EQ(plain.ToString(), longer.ToString());
    }
  }
}

TEST(Quantity, ParsingRoundsAwayFromZeroToNanos) {
  EXPECT_EQ(Q("0.1n"), Q("1n"));
  EXPECT_EQ(Q("-0.1n"), Q("-1n"));
  EXPECT_EQ(Q("1.0000000001"), Q("1000000001n"));
  EXPECT_EQ(Q("1e-2000000000"), Q("1n"));
  EXPECT_EQ(Q("0." + std::string(100, '9') + "Ei"), Q("1Ei"));
}

TEST(Quantity, ConversionsRoundAwayFromZero) {
  EXPECT_EQ(Q("1001m").Value(), 2);
  EXPECT_EQ(Q("-1m").Value(), -1);
  EXPECT_EQ(Q("1500u").MilliValue(), 2);
  EXPECT_EQ(Q("100u").RoundedToMilli(), Q("1m"));
  EXPECT_EQ(Q("15917356Ki").Value(), 16'299'372'544);
}

TEST(Quantity, SumsExactlyBeforeRounding) {
  EXPECT_EQ(Q("0.1") + Q("0.2"), Q("0.3"));
  EXPECT_EQ((Q("500u") + Q("500u")).MilliValue(), 1);
  EXPECT_EQ((Quantity() + Q("1Gi") - Q("512Mi")).ToString(), "512Mi");
  EXPECT_EQ((Q("1") - Q("1500m")).ToString(), "-500m");
}

TEST(Quantity, SaturatesAndNeverWraps) {
  for (const char* huge :
       {"8Ei", "9223372036854775808", "1e2000000000", "99999999999999999999999999999999999999999Ei"}) {
    EXPECT_EQ(Q(huge).Value(), INT64_MAX) << huge;
  }
  EXPECT_EQ(Q("-8Ei").Value(), -INT64_MAX);
  EXPECT_EQ((Q("7Ei") + Q("7Ei")).Value(), INT64_MAX);
  EXPECT_EQ(Q("1Ei").MilliValue(), INT64_MAX);
  EXPECT_TRUE(Q("0e2000000000").IsZero());
}

TEST(Quantity, RefusesBadInputAndQuotesIt) {
  for (const std::string text : {"", "1K", "1ki", "1GB", "1Mii", "1 Gi", "Gi", "1.2.3", "--1", "1e", "1e+", "1e+-3",
                                 "1e1.5", "1e3Ki", "0x10", "1,5", "NaN"}) {
    EXPECT_THAT(FailureOf([&] { Q(text); }), HasSubstr('"' + text + "\" is not a quantity"));
  }
}

TEST(Resources, TakeJsonNumbersAndNameABadField) {
  const ResourceList expected = {{"cpu", Q("500m")}, {"pods", Q("110")}};
  EXPECT_EQ(ReadResourceList(Json::Parse(R"({"cpu": 0.5, "pods": 110})").View()), expected);
  EXPECT_THAT(FailureOf([] { ReadResourceList(Yaml("limits: {memory: 1GB}")["limits"]); }),
              HasSubstr("limits.memory: \"1GB\""));
}

TEST(Resources, HugepagesAreNamedAsByTheKubelet) {
  EXPECT_EQ(HugepageResource(65536), "hugepages-64Ki");
  EXPECT_EQ(HugepageResource(2 * kMi), "hugepages-2Mi");
  EXPECT_EQ(HugepageResource(kGi), "hugepages-1Gi");
}

}  // namespace
}  // namespace kube
