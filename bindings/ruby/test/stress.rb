# frozen_string_literal: true

# Calls each kind of native function while every allocation collects garbage, and compares with a calm run.
# It is a program of its own because the time grows with the heap.

require "strida/numo"

def work
  grid = Numo::DFloat[[1, 2], [3, 2**70]]
  grid[[1], 1..] = 2r
  numbers = Numo::DComplex.from_binary(((1i * grid) + 1).to_binary)
  objects = Numo::RObject["a", "b"].reverse + ["c"]
  failure = begin
    grid + Numo::Int8[1, 2, "x"]
  rescue TypeError => e
    e.message
  end
  [numbers.to_a, objects.to_a, failure, grid.modf.map(&:to_a), grid[grid > 1].sum, grid.dot(grid)[3], grid.device,
   Strida.explain(Numo::SFloat.ones(5000) * 2), Marshal.load(Marshal.dump(grid)).to_a]
end

expected = work
GC.compact if GC.respond_to?(:compact)
GC.stress = true
actual = work
GC.stress = false
abort "expected #{expected}, but got #{actual}" unless actual == expected
print "same"
