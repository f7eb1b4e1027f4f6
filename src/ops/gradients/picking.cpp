#include "ops/gradients/picking.hpp"

#include "engine/engine.hpp"
#include "ops/composing.hpp"
#include "ops/ordering.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"

namespace strida::ops::gradients {
namespace {

using rules::Combine;
using tracing::Backward;

Array as(const Array& x, DType dtype) { return asarray(x, {.dtype = dtype}); }

/// Whether only carried axes are long, as when one label is picked from each row.
bool picks_one_per_line(const Picks& picks) {
  for (std::size_t axis = 0; axis < picks.shape.size(); ++axis) {
    const std::int64_t own = picks.carried[axis];
    if (picks.shape[axis] > 1 && (own < 0 || picks.array.shape()[own] != picks.shape[axis])) return false;
  }
  return true;
}

/// Picks without their arrays, which a rule must not capture. The indices are the first of its saved arrays.
class Places {
 public:
  explicit Places(const Picks& picks) : picks_(picks), table_(picks.array.shape()) {
    picks_.distinct = picks.distinct || picks_one_per_line(picks);
    picks_.array = Array();
    for (Lookup& lookup : picks_.lookups) {
      lookup.indices = Array();
      lookup.trusted = true;
    }
  }

  static std::vector<Array> indices_of(const Picks& picks) {
    std::vector<Array> indices;
    indices.reserve(picks.lookups.size());
    for (const Lookup& lookup : picks.lookups) indices.push_back(lookup.indices);
    return indices;
  }

  /// One of the arrays that were saved after the indices.
  Array saved(const Backward& pass, std::size_t index) const { return pass.saved(picks_.lookups.size() + index); }

  Array read(const Backward& pass, const Array& table) const { return gather("grad", in(pass, table)); }

  Array written(const Backward& pass, Array table, const Array& values, Combine combine = Combine::Replace) const {
    scatter("grad", in(pass, table), values, combine);
    return table;
  }

  /// For each element of the table, the sum of the values at its picks.
  Array totals(const Backward& pass, const Array& values) const {
    const DType dtype = picks_.distinct ? values.dtype() : accumulator(values.dtype());
    return written(pass, zeros(table_, {dtype, values.device()}), as(values, dtype),
                   picks_.distinct ? Combine::Replace : Combine::Add);
  }

  /// `values`, but zero for each pick whose element is picked again later.
  Array last_only(const Backward& pass, const Array& values) const {
    if (picks_.distinct) return values;
    const Array turns = reshape(engine::iota(element_count(picks_.shape), values.device()), picks_.shape);
    return where(read(pass, written(pass, empty(table_, {int64, values.device()}), turns)) == turns, values, 0);
  }

 private:
  Picks in(const Backward& pass, const Array& table) const {
    Picks picks = picks_;
    picks.array = table;
    for (std::size_t i = 0; i < picks.lookups.size(); ++i) picks.lookups[i].indices = pass.saved(i);
    return picks;
  }

  Picks picks_;
  Shape table_;
};

/// Ties share the gradient equally, as in `max`.
void share_among_winners(Backward& pass, const Places& places) {
  const Array after = places.saved(pass, 2);
  const auto wins = [](const Array& rival, const Array& best) {
    return as((rival == best) | isnan(rival), best.dtype());
  };
  const Array old_wins = wins(places.saved(pass, 0), after);
  const Array new_wins = wins(places.saved(pass, 1), places.read(pass, after));
  const Array shares = pass.gradient() / (old_wins + places.totals(pass, new_wins));
  if (pass.needs(0)) pass.give(0, shares * old_wins);
  if (pass.needs(1)) pass.give(1, places.read(pass, shares) * new_wins);
}

/// The rows that `permuted_rows` would turn into `x`.
Array unpermuted_rows(const Array& x, const Array& positions) {
  Array rows = empty(x.shape(), {x.dtype(), x.device()});
  put_along_axis_unchecked(rows, positions, x, x.shape().size() - 1);
  return rows;
}

}  // namespace

Array record_gather(tracing::Step& step, const Array& result, const Picks& picks) {
  if (!step || is_exact(result.dtype())) return result;
  Array picked = result;
  step.finish({&picked, 1}, Places::indices_of(picks), false,
              [places = Places(picks)](Backward& pass) { pass.give(0, places.totals(pass, pass.gradient())); });
  return picked;
}

ScatterStep::ScatterStep(const Picks& picks, const Array& values, Combine combine)
    : step_("an assignment by index arrays", {picks.array, values}), combine_(combine) {
  step_.check_write();
  if (step_ && (combine == Combine::Maximum || combine == Combine::Minimum)) {
    rivals_ = {engine::copy_like(picks.array), engine::copy_like(values), picks.array};
  }
}

void ScatterStep::finish(const Picks& picks) {
  if (!step_) return;
  std::vector<Array> saved = Places::indices_of(picks);
  saved.insert(saved.end(), rivals_.begin(), rivals_.end());
  step_.finish({}, saved, false, [places = Places(picks), combine = combine_](Backward& pass) {
    const Array g = pass.gradient();
    if (combine == Combine::Maximum || combine == Combine::Minimum) return share_among_winners(pass, places);
    if (combine == Combine::Add) {
      if (pass.needs(1)) pass.give(1, places.read(pass, g));
      return pass.give(0, g);
    }
    if (combine != Combine::Replace) pass.refuse(pass.needs(0) ? 0 : 1);
    if (pass.needs(1)) pass.give(1, places.last_only(pass, places.read(pass, g)));
    if (pass.needs(0)) pass.give(0, places.written(pass, g.copy(), zeros({}, {g.dtype(), g.device()})));
  });
}

Array record_selection(tracing::Step& step, const Array& result, const Array& positions) {
  return step.record(result, {positions}, [](Backward& pass) {
    const Array g = pass.gradient();
    const Array spread = zeros(element_count(pass.shape(0)), {g.dtype(), g.device()});
    put_unchecked(spread, pass.saved(0), reshape(g, g.size()), 0);
    pass.give(0, reshape(spread, pass.shape(0)));
  });
}

Array record_partition(tracing::Step& step, const Array& result, const Array& x) {
  // Elements of the same rank correspond. Finding positions instead might have arranged the result otherwise.
  return step.record_saving_result(result, {x}, [](Backward& pass) {
    const Array by_rank = permuted_rows(pass.gradient(), sort_rows(pass.saved(1), {.positions = true}));
    pass.give(0, unpermuted_rows(by_rank, sort_rows(pass.saved(0), {.positions = true})));
  });
}

Array permuted_rows(const Array& x, const Array& positions) {
  Picks picks = pick_along_axis(x, positions, x.shape().size() - 1);
  picks.distinct = picks.lookups[0].trusted = true;
  return gather("sort", std::move(picks));
}

Array record_tally(tracing::Step& step, const Array& totals, const Array& keys) {
  if (!step) return totals;
  return step.record(totals, {keys}, [](Backward& pass) {
    const Array bins = as(pass.saved(0), int64);
    const Array counts = (bins >= 0) & (bins < pass.gradient().size());
    const Array picked = take_unchecked(pass.gradient(), where(counts, bins, 0), 0);
    pass.give(0, reshape(where(counts, picked, 0), pass.shape(0)));
  });
}

}  // namespace strida::ops::gradients
