#include "command/explain.h"

namespace correlate::command {
namespace {

// In the order of their enumerations.
constexpr std::array verdict_words{"duplicate",     "static-content",  "unverified", "too-far",
                                   "small-overlap", "minor-motion",    "superseded", "less-evidence",
                                   "narrower",      "lower-agreement", "tied",       "chosen"};
constexpr std::array reason_words{"only-candidate", "most-evidence", "widest-support", "best-agreement",
                                  "simplest-and-nearest"};
constexpr std::array failure_words{"no-match",      "unconnected", "ambiguous", "richer-motion",
                                   "small-overlap", "too-far",     "blank"};

GVariant* word_variant(const auto& words, auto value) {
  return g_variant_new_string(words.at(static_cast<std::size_t>(value)));
}

// JSON has no word for the numbers of a fit that has diverged.
GVariant* finite_variant(double number) {
  return std::isfinite(number) ? g_variant_new_double(number)
                               : g_variant_new_maybe(G_VARIANT_TYPE_DOUBLE, nullptr);
}

GVariant* matrix_variant(const Transform& transform) {
  const auto elements = elements_of(transform);
  return std::ranges::all_of(elements, [](double element) { return std::isfinite(element); })
             ? numbers_variant(elements)
             : finite_variant(NAN);
}

Fields hypothesis_fields(const registration::Hypothesis& hypothesis) {
  return {{"proposer", g_variant_new_string(hypothesis.proposer)},
          {"verdict", word_variant(verdict_words, hypothesis.verdict)},
          {"level", g_variant_new_int32(hypothesis.level)},
          {"agreement", finite_variant(hypothesis.agreement)},
          {"evidence", finite_variant(hypothesis.evidence)},
          {"proposed", matrix_variant(hypothesis.proposed)},
          {"refined", matrix_variant(hypothesis.refined)}};
}

Fields search_fields(const registration::Search& search) {
  return {{"masked", g_variant_new_boolean(search.masked ? TRUE : FALSE)},
          {"tones-matched", g_variant_new_boolean(search.tones_matched ? TRUE : FALSE)},
          {"proposers", g_variant_new_strv(search.proposers.data(), std::ssize(search.proposers))},
          {"hypotheses", list_of(search.hypotheses, hypothesis_fields)}};
}

}  // namespace

Fields explanation_fields(const registration::Explanation& explanation) {
  Fields fields;
  if (const auto* reason = std::get_if<registration::Reason>(&explanation.result))
    fields = {{"reason", word_variant(reason_words, *reason)},
              {"refined-with-matched-tones",
               g_variant_new_boolean(explanation.refined_with_matched_tones ? TRUE : FALSE)}};
  else
    fields = {{"failure", word_variant(failure_words, std::get<align::Failure>(explanation.result))}};
  fields.emplace_back("searches", list_of(explanation.searches, search_fields));
  return fields;
}

}  // namespace correlate::command
