// Writing scores into the map, for both the FFT and the direct method.

// Negative zero marks an unscored placement; no score is stored as one.
#define UNSCORED (-0.0f)

typedef struct {
  ints scored;
  floats score, error;
  floats doubt;
} Scores;

// A Summary in the making, lane by lane. `low` is negated, so that every field is a maximum.
typedef struct {
  floats low, high, reach, doubt;
} Tally;

INLINE Tally empty_tally(void) {
  const Tally tally = {-FLT_MAX, -FLT_MAX, -FLT_MAX, 0};
  return tally;
}

// Stores the first `wanted` lanes.
INLINE void write_scores(Scores scores, global float* to, int wanted, Tally* tally) {
  const floats nothing = -FLT_MAX;
  const floats stored =
      PICK(scores.scored, PICK(scores.score == 0, (floats)(0), scores.score), (floats)(UNSCORED));
  if (wanted >= LANES) {
    STORE(stored, to);
  } else {
    float lanes[LANES];
    STORE(stored, lanes);
    for (int i = 0; i < wanted; ++i) to[i] = lanes[i];
    scores.scored &= LANE_INDEX < wanted;
    scores.doubt = PICK(LANE_INDEX < wanted, scores.doubt, (floats)(0));
  }
  const floats low = PICK(scores.scored, -scores.score, nothing);
  const floats high = PICK(scores.scored, scores.score, nothing);
  const floats reach = high + scores.error;
  tally->low = LARGER(low, tally->low);
  tally->high = LARGER(high, tally->high);
  tally->reach = LARGER(reach, tally->reach);
  tally->doubt = LARGER(scores.doubt, tally->doubt);
}

// With `merge`, what the summary already holds counts too.
INLINE void write_summary(Tally tally, global struct Summary* to, bool merge, local float4* shared) {
  float4 most = MAKE(float4)(lane_maximum(tally.low), lane_maximum(tally.high), lane_maximum(tally.reach),
                             lane_maximum(tally.doubt));
  GROUP_MAXIMUM(most, shared);
  if (ITEM > 0) return;
  if (merge) most = fmax(most, MAKE(float4)(-to->low, to->high, to->reach, to->doubt));
  const struct Summary summary = {-most.x, most.y, most.z, most.w};
  *to = summary;
}

INLINE global float* map_row(global float* map, struct Box held, int x, int y) {
  return map + (size_t)(y - held.y) * held.width + (x - held.x);
}

// value * 2^exponent, in two steps since the exponent may be beyond a float's, and never infinite.
INLINE floats scaled_finite(floats value, int exponent) {
  const int first = clamp(exponent, -126, 127), second = clamp(exponent - first, -126, 127);
  value = value * as_float((first + 127) << 23) * as_float((second + 127) << 23);
  value = SMALLER(value, (floats)(FLT_MAX));
  return LARGER(value, (floats)(-FLT_MAX));
}

INLINE floats within_one(floats value) {
  value = SMALLER(value, (floats)(1));
  return LARGER(value, (floats)(-1));
}

INLINE floats shared_columns(struct Box scene, struct Box pattern, int x) {
  const ints left = x + LANE_INDEX + pattern.x;
  return VECTOR(convert_float)(max(min(left + pattern.width, scene.x + scene.width) - max(left, scene.x), 0));
}

INLINE float shared_rows(struct Box scene, struct Box pattern, int y) {
  return max(min(y + pattern.y + pattern.height, scene.y + scene.height) - max(y + pattern.y, scene.y), 0);
}

// The number of pixels shared by `scene` and by `pattern` laid at (x, y).
INLINE wide shared_area(struct Box scene, struct Box pattern, int x, int y) {
  return wide_mul(widen(shared_columns(scene, pattern, x)), widen((floats)(shared_rows(scene, pattern, y))));
}
