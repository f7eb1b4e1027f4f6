# frozen_string_literal: true

# Ruby's half of `python -m bench.ruby`: ruby fused.rb DEVICE N. For each line "WORKLOAD COUNT" that it reads, it prints
# the seconds for one of COUNT calls. The workloads are those of workloads.py.

require "strida/cumo"

Cumo.device = ARGV.fetch(0)
XM = Cumo.device == "cpu" ? Numo : Cumo
MATH = XM::NMath

def gelu(x) = 0.5 * x * (1.0 + MATH.tanh(0.7978845608 * (x + (0.044715 * x * x * x))))

def adam(p, g, m, v)
  m = (0.9 * m) + (0.1 * g)
  v = (0.999 * v) + (0.001 * g * g)
  [p - (1e-3 * m / (MATH.sqrt(v) + 1e-8)), m, v]
end

def squared_error(a, b) = ((a - b)**2).sum

def softmax(x)
  e = MATH.exp(x - x.max(axis: -1, keepdims: true, nan: true))
  e / e.sum(axis: -1, keepdims: true)
end

def layer_norm(x, w, b)
  d = x - x.mean(axis: -1, keepdims: true)
  (d / MATH.sqrt((d * d).mean(axis: -1, keepdims: true) + 1e-5) * w) + b
end

def stencil(u) = 0.2 * (u[1..-2, 1..-2] + u[0..-3, 1..-2] + u[2.., 1..-2] + u[1..-2, 0..-3] + u[1..-2, 2..])

# Reading an element waits for the device.
def seconds_for_each(name, inputs, count)
  outputs = nil
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  count.times do
    outputs = [send(name, *inputs)].flatten.grep(XM::NArray)
    Strida.evaluate(*outputs)
  end
  outputs.last&.aref_cpu(0)
  (Process.clock_gettime(Process::CLOCK_MONOTONIC) - start) / count
end

n = Integer(ARGV.fetch(1))
squares = Array.new(4) { XM::SFloat.new(n, n).rand(0.5, 1.5) }
rows = Array.new(2) { XM::SFloat.new(n).rand(0.5, 1.5) }
Strida.evaluate(*squares, *rows)

$stdout.sync = true
$stdin.each_line do |line|
  name, count = line.split
  inputs = name == "layer_norm" ? [squares[0], *rows] : squares.first(method(name).arity)
  puts seconds_for_each(name, inputs, Integer(count))
end
