#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/hooks/nan_guard.hpp>

#include <limits>
#include <vector>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

void save_and_load(const torch::Tensor& saved, torch::Tensor& target) {
  const scratch_directory directory;
  hl::save_state(directory.path() / "t.safetensors", std::tie(saved));
  hl::load_state(directory.path() / "t.safetensors", std::tie(target));
}

torch::Tensor counting(at::IntArrayRef shape) {
  return torch::arange(c10::multiply_integers(shape), test_device()).to(torch::kFloat).reshape(shape);
}

}  // namespace

TEST_CASE("a tensor of any dtype comes back bit for bit", "[torch]") {
  std::vector types{torch::kComplexDouble, at::kComplexHalf};
  for (const auto& [theirs, ours] : hl::detail::torch_dtypes) types.push_back(theirs);
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
  types.insert(types.end(), {at::kFloat8_e4m3fnuz, at::kFloat8_e5m2fnuz});
#endif
  for (const auto type : types) {
    CAPTURE(type);
    const auto numbers = c10::isComplexType(type) ? torch::randn({2, 3}, torch::kComplexDouble)
                                                  : torch::rand({2, 3}, torch::kDouble) * 100;
    const auto saved = numbers.to(type).to(test_device());
    auto target = torch::zeros({2, 3}).to(type).to(test_device());

    save_and_load(saved, target);

    REQUIRE(target.scalar_type() == type);
    CHECK(std::memcmp(target.cpu().data_ptr(), saved.cpu().data_ptr(), saved.nbytes()) == 0);
  }
}

TEST_CASE("a strided tensor is read in row-major order, and keeps its strides when restored", "[torch]") {
  const auto images = counting({2, 3, 4, 5});
  for (const auto& saved :
       {images.contiguous(at::MemoryFormat::ChannelsLast), images.transpose(0, 3), images.slice(2, 1, 4, 2),
        images[1][2][3][4], images.slice(0, 0, 0), torch::_neg_view(images), torch::complex(images, images).conj()}) {
    CAPTURE(saved.sizes(), saved.strides());
    const auto expected = saved.resolve_conj().resolve_neg().cpu().contiguous();
    CHECK(difference(saved, expected).empty());

    auto target = torch::empty_strided(saved.sizes(), saved.strides(), saved.options());
    save_and_load(saved, target);
    CHECK(target.equal(saved));
    CHECK(target.strides() == saved.strides());
  }
  CHECK(difference(counting({1, 2}).expand({2, 2}).flatten(), std::vector<float>{0, 1, 0, 1}).empty());
}

TEST_CASE("a sparse tensor is read as a dense one, and restored in its own layout", "[torch]") {
  const auto dense = counting({4, 4}).triu();
  const auto other = torch::eye(4, test_device());
  std::vector<std::pair<torch::Tensor, torch::Tensor>> pairs{
      {dense.to_sparse(), other.to_sparse()},
      {dense.to_sparse_csr(), other.to_sparse_csr()},
      {dense.to_sparse_csc(), other.to_sparse_csc()},
      {dense.to_sparse_bsr({2, 2}), other.to_sparse_bsr({2, 2})}};
  if (at::hasMKLDNN()) pairs.emplace_back(dense.cpu().to_mkldnn(), other.cpu().to_mkldnn());
  for (auto& [saved, target] : pairs) {
    CAPTURE(saved.layout());
    const auto same_tensor = target;

    save_and_load(saved, target);

    CHECK(same_tensor.layout() == saved.layout());
    CHECK(difference(same_tensor, dense).empty());
  }
}

TEST_CASE("a quantized tensor can be read, and is refused as state", "[torch]") {
  const auto quantized = torch::quantize_per_tensor(torch::tensor({1.5F}), 0.5, 0, torch::kQInt8);

  CHECK(hl::scalar_value(quantized) == 1.5);
  CHECK_THROWS_WITH(hl::snapshot::of(quantized), mentions("quantized"));
}

TEST_CASE("an undefined tensor is saved as one, and takes whatever was saved", "[torch]") {
  torch::Tensor target;
  save_and_load({}, target);
  CHECK_FALSE(target.defined());
  const auto undefined = hl::snapshot::of(std::tie(target));

  save_and_load(torch::tensor({1, 2, 3}), target);
  CHECK(target.equal(torch::tensor({1, 2, 3})));
  CHECK_THROWS_AS(save_and_load({}, target), hl::mismatch_error);

  undefined.restore_into(std::tie(target));
  CHECK_FALSE(target.defined());
}

TEST_CASE("an empty tensor takes the saved shape on its own device", "[torch]") {
  auto target = torch::empty({0}, test_device());

  save_and_load(counting({2, 3}), target);

  CHECK(target.equal(counting({2, 3})));
}

TEST_CASE("the deferred check keeps each value as it was, whatever its dtype and shape", "[torch]") {
  static_assert(hl::deferrable_tensor<torch::Tensor>);
  const auto bad = GENERATE(std::numeric_limits<double>::quiet_NaN(), -std::numeric_limits<double>::infinity());
  hl::tensor_traits<torch::Tensor>::deferred_check check;
  for (const auto type : {torch::kFloat, torch::kHalf, torch::kBFloat16, torch::kDouble, torch::kComplexFloat}) {
    for (const auto& shape : std::vector<std::vector<std::int64_t>>{{}, {1}, {3, 4}}) {
      CAPTURE(type, shape);
      const auto value = torch::empty(shape, torch::device(test_device()).dtype(type));
      for (const double number : {60'000.0, 60'000.0, bad, 1.0, bad}) {
        value.view(-1).fill_(60'000)[-1].fill_(number);
        check.add(torch::Tensor{value});  // A copy, as an output is.
      }
      CHECK(check.first_non_finite() == std::size_t{2});
      check.add(value.fill_(1));
      CHECK_FALSE(check.first_non_finite());
    }
  }
}

TEST_CASE("the deferred check sees a NaN that is then overwritten through another name for its memory", "[torch]") {
  hl::tensor_traits<torch::Tensor>::deferred_check check;
  const auto owner = torch::full({}, std::numeric_limits<float>::quiet_NaN(), test_device());
  check.add(torch::ones({}, test_device()));

  SECTION("a second tensor") { check.add(owner.detach()); }
  SECTION("borrowed memory") { check.add(torch::from_blob(owner.data_ptr(), {}, owner.options())); }
  SECTION("none, as with the usual loss") { check.add(owner.clone()); }
  owner.fill_(1);

  CHECK(check.first_non_finite() == std::size_t{1});
}

TEST_CASE("a CUDA tensor's entry has its address and its strides on the device", "[torch]") {
  const auto transposed = counting({2, 3}).t();
  const auto entry = hl::entries_of(transposed).front();

  CHECK(entry.device_address == (transposed.is_cuda() ? transposed.data_ptr() : nullptr));
  CHECK(entry.view.data == (transposed.is_cpu() ? transposed.data_ptr() : nullptr));
  CHECK((entry.view.strides == hl::extents{1, 3}));
  CHECK(hl::device_address_of(transposed.to_sparse()) == nullptr);
  CHECK(hl::device_address_of(transposed.to(torch::kComplexDouble)) == nullptr);
  CHECK(hl::device_address_of(torch::Tensor{}) == nullptr);
}
