# frozen_string_literal: true

# k-means clustering as a program for Numo or Cumo: the twin of kmeans.cpp.
#
# Strida fuses it, so the points x centres x features array of differences that it spells out is never stored.

require "optparse"
require "strida/cumo"

NPY_HEADER = /\A\x93NUMPY\x01.{3}\{'descr': '(.*?)', 'fortran_order': False, 'shape': \((\d+, \d.*?)\).*?\n/mn
CLASS_NAMES = { "|u1" => :UInt8, "<i4" => :Int32, "<i8" => :Int64, "<f4" => :SFloat, "<f8" => :DFloat }.freeze

def squared_distances(points, centres)
  ((points[true, :new, true] - centres[:new, true, true])**2).sum(axis: 2)
end

# Entry (i, j) is 1 if point j is nearest to centre i.
def membership(xm, distances)
  distances.argmin(axis: 1).eq(xm::Int32.new(distances.shape[1], 1).seq)
end

# Lloyd's algorithm, started from the first `count` points. Returns the clusters' sizes and the inertia.
def kmeans(xm, points, count, rounds)
  centres = points[0...count, true]
  rounds.times do
    members = xm::DFloat.cast(membership(xm, squared_distances(points, centres)))
    sizes = members.sum(axis: 1, keepdims: true)
    centres = (members.dot(points) + (centres * sizes.eq(0))) / sizes.clip(1, nil) # an empty cluster keeps its centre
  end
  distances = squared_distances(points, centres)
  [membership(xm, distances).count_true(axis: 1).to_a, distances.min(axis: 1).sum.to_f]
end

# One row for each entry along the first axis of a .npy file in C order.
def load_points(xm, path)
  bytes = File.binread(path)
  header = NPY_HEADER.match(bytes)
  abort "kmeans: '#{path}' is not a .npy file of rows of real numbers" unless header && CLASS_NAMES.key?(header[1])

  shape = header[2].split(",").map(&:to_i)
  xm::DFloat.cast(xm.const_get(CLASS_NAMES[header[1]]).from_binary(header.post_match, shape)).reshape!(shape[0], nil)
end

options = { centres: 10, rounds: 20, scale: 1.0, device: ENV.fetch("STRIDA_DEVICE", nil) }
parser = OptionParser.new("usage: ruby kmeans.rb [FILE.npy] [options]\nWithout a file, it clusters handwritten digits.")
parser.on("--device NAME", "cpu, cuda or cuda:N (default: STRIDA_DEVICE, or else the GPU if there is one)")
parser.on("--centres COUNT", Integer, "the number of clusters (default: 10)")
parser.on("--rounds COUNT", Integer, "the number of updates (default: 20)")
parser.on("--scale NUMBER", Float, "divide the data by this first (default: 1)")

begin
  path = parser.parse(ARGV, into: options).first || File.join(__dir__, "data", "digits.npy")
  Cumo.device = options[:device] || (Strida.gpu? ? "cuda" : "cpu")
  xm = Cumo.device == "cpu" ? Numo : Cumo
  points = load_points(xm, path) / options[:scale]
  abort "kmeans: --centres takes 1 to #{points.shape[0]}" unless options[:centres].between?(1, points.shape[0])

  Strida.synchronize # so that loading is not timed
  Strida.reset_stats
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  sizes, inertia = kmeans(xm, points, options[:centres], options[:rounds])
  elapsed = Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
rescue OptionParser::ParseError, SystemCallError, ArgumentError, Strida::Error => e
  abort "kmeans: #{e.message}"
end

puts "device: #{points.device}", "points: #{points.shape.join(" x ")}"
puts format("inertia: %.3f", inertia), "sizes: #{sizes.join(" ")}", format("time: %.1f ms", elapsed * 1000)
puts "kernels launched: #{Strida.stats[:kernels_launched]}"
puts format("peak memory: %.1f MB", Strida.stats[:peak_bytes] / 1e6)
