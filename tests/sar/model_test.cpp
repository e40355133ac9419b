// The SAR sample's parts. The expected values come from OpenVSIP's data and from NumPy.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <funnel/kernels/correlate.hpp>

#include "model/fft.hpp"
#include "model/random.hpp"
#include "model/verdict.hpp"

namespace funnel::sar {
namespace {

using testing::FieldsAre;

TEST(SarModel, SizesFollowTheScale) {
  EXPECT_THAT(Geometry{1}.shape(), FieldsAre(438, 160, 382, 266));
  EXPECT_THAT(Geometry{2}.shape(), FieldsAre(754, 320, 762, 512));
  EXPECT_THAT(Geometry{3}.shape(), FieldsAre(1072, 480, 1144, 756));
  EXPECT_THAT(Geometry{4}.shape(), FieldsAre(1388, 640, 1524, 1002));
  EXPECT_EQ(Geometry{4}.shape().tiles(), 23U * 15);
  const Shape largest = Geometry{kLargestScale}.shape();
  EXPECT_LT(std::size_t{kFrames} * largest.samples * largest.rows, std::size_t{1} << 31);
}

TEST(SarModel, RawDataIsTheBenchmarks) {
  const auto expect = [](unsigned scale, Complex centre, double energy) {
    const Scene scene{scale};
    const Shape& shape = scene.shape();
    const Complex sample = scene.echoes[shape.pulses / 2 * shape.samples + shape.samples / 2];
    EXPECT_NEAR(sample.re, centre.re, 1e-5);
    EXPECT_NEAR(sample.im, centre.im, 1e-5);
    double sum = 0;
    for (const Complex echo : scene.echoes) sum += echo.power();
    EXPECT_NEAR(sum, energy, 1e-5 * energy);
  };
  expect(1, {0.122242, -2.387022}, 776766.43);
  expect(3, {-2.060874, 2.218752}, 3355535.98);
}

TEST(SarModel, EachFrameHasItsOwnNoise) {
  const Scene scene{1};
  const Shape& shape = scene.shape();
  std::vector<Complex> raw(kFrames * scene.echoes.size());
  constexpr unsigned kPulse = 7, kSample = 300;
  scene.receive({5, 2, true}, kPulse, raw);
  const unsigned index = kPulse * shape.samples + kSample, draw = kSample * shape.pulses + kPulse;
  for (unsigned frame = 0; frame < kFrames; ++frame) {
    const Random random{5, frame};
    const Complex got = raw[frame * scene.echoes.size() + index];
    EXPECT_NEAR(got.re - scene.echoes[index].re, 2 * random.unit(2 * draw), 1e-12);
    EXPECT_NEAR(got.im - scene.echoes[index].im, 2 * random.unit(2 * draw + 1), 1e-12);
  }
}

TEST(SarModel, TransformsMatchTheirDefinition) {
  constexpr unsigned kLines = 11;
  for (const unsigned length : {2U, 60U, 2 * 67U}) {
    for (const Transform transform : {Transform::forward, Transform::inverse}) {
      std::vector<Complex> input(kLines * length);
      for (unsigned i = 0; i < input.size(); ++i) {
        input[i] = {Random{0, 0}.unit(i), Random{0, 1}.unit(i)};
      }
      auto output = input;
      transform_lines(output, length, transform);
      const double step = (transform == Transform::forward ? -2 : 2) * kPi / length;
      for (unsigned i = 0; i < output.size(); ++i) {
        Complex error = output[i] * -1.0;
        for (unsigned p = 0; p < length; ++p) {
          error = error + input[i - i % length + p] * turn(step * (p * i % length));
        }
        ASSERT_LT(error.power(), 1e-22) << "length " << length << ", value " << i;
      }
    }
  }
}

TEST(SarModel, SeedsHideTheKnownLetters) {
  EXPECT_EQ((Random{0, 0}.bits(0)), 0xE220A8397B1DCDAF);
  const auto letters = [](unsigned scale, Letter::Age age) {
    const Shape shape = Geometry{scale}.shape();
    std::vector<Letter> all;
    for (unsigned tile = 0; tile < shape.tiles(); ++tile) {
      if (const Letter letter = draw_letter(shape, 1, tile); letter.age == age)
        all.push_back(letter);
    }
    return all;
  };
  using enum Letter::Age;
  EXPECT_EQ(letters(1, old).size(), 5U);
  EXPECT_EQ(letters(3, old).size(), 44U);
  ASSERT_EQ(letters(1, recent).size(), 12U);
  ASSERT_EQ(letters(3, recent).size(), 83U);
  EXPECT_THAT(letters(1, recent).back(), FieldsAre(recent, 23, 265, 224));
  EXPECT_THAT(letters(3, recent).front(), FieldsAre(recent, 114, 15, 95));
  EXPECT_THAT(letters(3, recent).back(), FieldsAre(recent, 136, 1035, 648));
}

TEST(SarModel, NoTemplateResemblesAnother) {
  const Font font;
  for (unsigned id = 0; id < kTemplates; ++id) {
    std::vector<double> region(kTilePixels);
    for (unsigned v = 0; v < kTemplateSide; ++v) {
      std::ranges::copy_n(&font.masks[id * kTemplatePixels + v * kTemplateSide], kTemplateSide,
                          &region[(16 + v) * kTileSide + 16]);
    }
    const auto best_of = [&](unsigned begin, unsigned end) {
      Match best{};
      if (begin == end) return best;
      cpu::correlate(region.data(), {kTileSide, kTileSide},
                     &font.templates[begin * kTemplatePixels], {kTemplateSide, kTemplateSide},
                     end - begin, &best);
      return best;
    };
    const Match own = best_of(id, id + 1);
    EXPECT_THAT(own, FieldsAre(testing::Gt(0), 0, 16, 16)) << id;
    EXPECT_LT(best_of(0, id).score, 0.95 * own.score) << id;
    EXPECT_LT(best_of(id + 1, kTemplates).score, 0.95 * own.score) << id;
  }
}

TEST(SarModel, OnlyTheExactListPasses) {
  const Shape shape = Geometry{1}.shape();
  const Stream stream{.end = 2};
  const std::vector<Sighting> right = Verdict{shape, stream, {}}.missed;
  EXPECT_TRUE((Verdict{shape, stream, right}.passes()));

  const auto expect_wrong = [&](std::size_t missed, std::size_t mistaken, const auto& spoil) {
    auto sightings = right;
    spoil(sightings);
    const Verdict verdict{shape, stream, sightings};
    EXPECT_FALSE(verdict.passes());
    EXPECT_EQ(verdict.missed.size(), missed);
    EXPECT_EQ(verdict.mistaken.size(), mistaken);
    EXPECT_FALSE(agree(right, sightings));
  };
  expect_wrong(1, 0, [](auto& all) { all.pop_back(); });
  expect_wrong(0, 1, [](auto& all) { all.push_back(all[0]); });
  expect_wrong(1, 1, [](auto& all) { ++all[3].id; });
  expect_wrong(1, 1, [](auto& all) { ++all[3].column; });
  expect_wrong(1, 1, [](auto& all) { ++all[3].image; });

  auto rescored = right;
  rescored[0].score = 1;
  EXPECT_FALSE(agree(right, rescored));
}

}  // namespace
}  // namespace funnel::sar
