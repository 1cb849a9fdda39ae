// The `tokenizers` package has several versions of Unicode at once, and ids depend on them: 8.0 for
// BERT's classes of characters, 9.0 for normal forms, 16.0 for regular expressions, and 17.0
// for case, digits and graphemes. These lists lead there from any utf8proc with Unicode 15.0
// to 18.0. tests/text/test_characters.py checks them on every code point.
//
// A list has hexadecimal code points and ranges. A range of newer characters may span others for
// which it makes no difference.
#pragma once

#include <cstdint>

namespace stw::text::unicode {

// Punctuation, format characters and non-spacing marks that came after 8.0.
constexpr const char* kAfterUnicode8 =
    "5C8-5C9 61D 7FD 890-8E2 9FD-9FE A76 AFA-AFF B53-B55 C04-C3C C77 C84 D00 D3B-D3C D81 EBA ECE "
    "180F-1886 1ABF-1AF0 1B4E-1B4F 1B7D-1B7F 1DF6-1DFB 2E43-2E63 A82C A8C5 A8FF A9BD 10D24-10F89 "
    "11070-11074 110C2-110CD 111CF 1123E-11241 1133B 113BB-1145E 11660-1166C 116B9 1182F-11FFF "
    "12FF1-1612F 16D6D-16F4F 16FE2-16FE4 1CF00-1D128 1D25B-1D25C 1E000-1E6F5 1E944-1E95F";

// Marks and decompositions that came after 9.0.
constexpr const char* kAfterUnicode9 =
    "558 58B-58C 5C8-5C9 7FD 897-8D3 9FE AFA-AFF B53-B55 C04-C3C CF3-D00 D3B-D3C D81 EBA ECE 1715 "
    "180F 1ABF-1AF0 1CF7 1DF6-1DFA 209D-209F 32FF A7F1-A7F4 A82C A8FF AB69 105C9-107BF "
    "10D24-10F85 11070-11074 110C2 11145-11146 111C9 111CE-111CF 11241 1133B 11383-113E2 1145E "
    "1182C-11B67 11D31-1612F 16D68-16F4F 16F7F-16F87 16FE4-1B126 1CCD6-1D128 1D250-1D281 1D6A6 "
    "1DF95-1DFFF 1E030-1E6F5 1F16C 1FBF0-1FBF9";

constexpr const char* kAfterUnicode16 =
    "558 58B-58C 5C8-5C9 88F B53-B54 C5C CDC 1ACF-1AF0 208F 209D-209F 20C1-20C4 2B96 2E60-2E63 "
    "A7CE-A7CF A7D2 A7D4 A7DD-A7F1 AB6C-AB6D FBC3-FBD2 FD90-FD91 FDC8-FDCE 107BB-107BF "
    "10940-10959 10EC5-10EFB 11B0A-11B67 11DB0-11DF1 1246F 12475-1247F 12550-12686 16EA0-16ED3 "
    "16FF2-16FF6 187F8-187FF 18CD6-18CDA 18D09-191D2 1B123-1B128 1B168 1CCFA-1CCFC 1CEBA-1CEFD "
    "1D127-1D128 1D1EB-1D1FF 1D250-1D281 1D6A6 1DB00-1DB1C 1DF1F-1DF24 1DF2B-1DFFF 1E6C0-1E6FF "
    "1F1AE 1F6D8-1F6D9 1F777-1F77A 1F7DA-1F7DB 1F7F1-1F7FF 1F8D0-1F8D8 1FA54-1FA57 1FA8A-1FA8E "
    "1FAC8-1FACD 1FADD 1FAEA-1FAEF 1FAF9-1FAFA 1FBFA 2B73A-2B73F 2B81E 2CEA2-2CEAD 323B0-33479";

struct CategoryChange {
  const char* category;
  const char* characters;
};

// Characters that have been given another category since.
constexpr CategoryChange kInUnicode8[] = {{"Po", "166D 111C9"}, {"Mn", "1734 1171E"}};
constexpr CategoryChange kInUnicode9[] = {{"Mc", "1CF2-1CF3"}};

// Those too, and what came between 15.0 and 16.0.
constexpr CategoryChange kInUnicode16[] = {
    {"Ll", "295 1C8A A7CD A7DB 10D70-10D85"},
    {"Lm", "10D4E 10D6F 16D40-16D42 16D6B-16D6C"},
    {"Lo",
     "105C0-105F3 10D4A-10D4D 10D4F 10EC2-10EC4 11380-11389 1138B 1138E 11390-113B5 113B7 113D1 "
     "113D3 11BC0-11BE0 13460-143FA 16100-1611D 16D43-16D6A 18CFF 1E5D0-1E5ED 1E5F0 2EBF0-2EE5D"},
    {"Lu", "1C89 A7CB-A7CC A7DA A7DC 10D50-10D65"},
    {"Mc", "113B8-113BA 113C2 113C5 113C7-113CA 113CC-113CD 113CF 1171E 1612A-1612C"},
    {"Mn",
     "897 10D69-10D6D 10EFC 113BB-113C0 113CE 113D0 113D2 113E1-113E2 11F5A 1611E-16129 "
     "1612D-1612F 1E5EE-1E5EF"},
    {"Nd", "10D40-10D49 116D0-116E3 11BF0-11BF9 16130-16139 16D70-16D79 1CCF0-1CCF9 1E5F1-1E5FA"},
    {"Pd", "10D6E"},
    {"Po", "1B4E-1B4F 1B7F 113D4-113D5 113D7-113D8 11BE1 16D6D-16D6F 1E5FF"},
    {"Sm", "10D8E-10D8F"},
    {"So",
     "2427-2429 2FFC-2FFF 31E4-31E5 31EF 1CC00-1CCEF 1CD00-1CEB3 1F8B2-1F8BB 1F8C0-1F8C1 1FA89 "
     "1FA8F 1FABE 1FAC6 1FADC 1FADF 1FAE9 1FBCB-1FBEF"},
};

// The characters in that list that 15.0 has too.
constexpr const char* kRecategorized = "295 1171E";

constexpr const char* kNewerNumbers = "11DE0-11DE9 16FF4-16FF6";

// For graphemes: the marks since 15.0 that have under four bytes, those that came after 17.0, and
// what has since become or ceased to be a character that joins the next.
constexpr const char* kNewerMarks = "897 1ACF-1ADD 1AE0-1AEB";
constexpr const char* kMarksAfterUnicode17 = "5C8-5C9 B53-B54 1ADE-1ADF 1AEC-1AF0";
constexpr int32_t kNowPrepends = 0x113D1, kNoLongerPrepends = 0x11A3A;

// Capital letters that came after 15.0, and the small letter of the first of each run.
struct CaseRun {
  char32_t first, last, lowercase;
};
constexpr CaseRun kNewerCapitals[] = {
    {0x1C89, 0x1C89, 0x1C8A},    {0xA7CB, 0xA7CB, 0x264},  {0xA7CC, 0xA7CC, 0xA7CD},
    {0xA7CE, 0xA7CE, 0xA7CF},    {0xA7D2, 0xA7D2, 0xA7D3}, {0xA7D4, 0xA7D4, 0xA7D5},
    {0xA7DA, 0xA7DA, 0xA7DB},    {0xA7DC, 0xA7DC, 0x19B},  {0x10D50, 0x10D65, 0x10D70},
    {0x16EA0, 0x16EB8, 0x16EBB},
};

}  // namespace stw::text::unicode
