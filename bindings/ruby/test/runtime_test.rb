# frozen_string_literal: true

require_relative "test_helper"

require "open3"
require "rbconfig"
require "timeout"
require "tmpdir"

# How the extension lives with Ruby: garbage collection, threads, Ractors, raises and `require`.
class RuntimeTest < Test::Unit::TestCase
  # What a fresh Ruby prints. It must succeed.
  def ruby(*arguments, variables: {})
    load_path = $LOAD_PATH.select { Dir.glob("strida/{numo.rb,native.so}", base: _1).any? }.map { "-I#{_1}" }
    output, status = Open3.capture2e(variables, RbConfig.ruby, *load_path, *arguments)
    assert_predicate status, :success?, output
    output
  end

  # A pending sum over 2**`bits` elements, which takes long and needs no memory.
  def slow_sum(bits = 28)
    side = Numo::SFloat.new(2**(bits / 2)).rand
    Numo::NMath.sin(side[true, :new] * side).sum(axis: 1)
  end

  test "results are the same under GC.stress and after compaction" do
    assert_equal "same", ruby("--disable-gems", File.join(__dir__, "stress.rb"))
  end

  # Half of the arrays are held by an old object for a while, which hides them from minor collections.
  test "100 GB of garbage arrays stay in flat memory" do
    kernels, peak = ruby("-rstrida/cumo", "-e", <<~RUBY).split.map(&:to_i)
      input = Cumo::UInt8.zeros(20_000_000)
      5000.times do |round|
        result = input + 1
        $kept = result if round.odd?
        Strida.evaluate(result)
      end
      puts Strida.stats.values_at(:kernels_launched, :peak_bytes)
    RUBY
    assert_operator kernels, :>=, 5000
    # Garbage may reach 1.25 GiB on the CPU. A GPU collects its young garbage by a 32nd of its memory.
    assert_operator peak, :<, Cumo.device == "cpu" ? 1.5e9 : 1e10
  end

  test "an allocation that fails collects garbage and tries again" do
    omit "the limit on address space is for the CPU" unless Cumo.device == "cpu"
    output = ruby("-rstrida/numo", "-e", <<~'RUBY', variables: { "STRIDA_NUM_THREADS" => "1" })
      kept = Numo::Int32[1, 2]
      Strida.evaluate(Numo::UInt8.zeros(5000))
      Process.setrlimit(:AS, (File.read("/proc/self/status")[/VmSize:\s*(\d+)/, 1].to_i * 1024) + 200_000_000)
      pending = Array.new(20) { Numo::UInt8.new(30_000_000).fill(_1) }
      # Once they are old, minor collections miss them, and the limit comes before a full one is due.
      4.times { GC.start }
      Strida.evaluate(pending.pop) until pending.empty?
      begin
        Strida.evaluate(Numo::UInt8.zeros(300_000_000))
      rescue Strida::OutOfMemoryError
        print kept.sum
      end
    RUBY
    assert_equal "3", output
  end

  test "other threads run during long work" do
    sum = slow_sum
    worker = Thread.new { Strida.evaluate(sum) }
    Thread.pass while worker.status == "run"
    assert_equal "sleep", worker.status # as Ruby shows a thread that is outside the GVL
    worker.join
  end

  test "a timeout or a kill during long work leaves the arrays usable" do
    sums = Array.new(2) { slow_sum(26) }
    assert_raise(Timeout::Error) { Timeout.timeout(0.001) { loop { sums[0].sum } } }
    # It must end asleep, or this thread would wait for ever if it missed the work.
    worker = Thread.new { sums[1].sum && sleep }
    Thread.pass while worker.status == "run"
    worker.kill.join
    sums.each { assert_in_delta 0.24, _1.mean / _1.size, 0.02 }
  end

  test "a raise or a throw from an argument's conversion passes through, and frees what was held" do
    array = Numo::DFloat.ones(100_000)
    Strida.evaluate(array)
    leaving = Class.new(Numeric) { def to_f = throw(:out, 7) }.new
    failing = Class.new(Numeric) { def to_f = raise(KeyError) }.new
    assert_equal 7, catch(:out) { array + leaving }
    assert_raise(KeyError) { array + failing }
    GC.start
    before = Strida.stats[:bytes_in_use]
    array.free
    assert_operator before - Strida.stats[:bytes_in_use], :>=, 800_000
  end

  test "threads share pending arrays" do
    shared = (Cumo::DFloat.new(50_000).seq * 2) + 1
    sums = Array.new(4) { |factor| Thread.new { (shared * factor).sum.to_f } }.map(&:value)
    assert_equal [0, 1, 2, 3].map { _1 * 2.5e9 }, sums
  end

  test "Ractors copy an array unless it is frozen, and can use every part" do
    output = ruby("-W:no-experimental", "-rstrida/cumo", "-e", <<~RUBY)
      [Numo, Cumo].each do |xm|
        array = xm::DFloat.new(2, 3).seq
        results = [array, array.dup.freeze, array[[0, 1], true]].map do |given|
          Ractor.new(given, xm) do |own, names|
            own[0] = 0 unless own.frozen?
            value = 2 * names::NMath.sqrt(own[own > 3])[0].to_f + own.dot(own.transpose).max_index.to_i
            names::SFloat.new(2).rand.inspect + names::RObject[1].inspect + Marshal.dump(own)
            [own, value]
          end.take.then { |own, value| [own.equal?(given), value] }
        end
        p results
      end
    RUBY
    assert_equal ["[[false, 7.0], [true, 7.0], [false, 7.0]]"] * 2, output.lines(chomp: true)
  end

  test "libraries that require Numo or Cumo get these, even if the others are installed" do
    Dir.mktmpdir do |folder|
      features = %w[numo/narray numo/linalg cumo cumo/narray]
      %w[numo cumo].each { Dir.mkdir(File.join(folder, _1)) }
      features.each { File.write(File.join(folder, "#{_1}.rb"), "abort 'the other gem'") }
      requires = ["strida/cumo", *features].map { "-r#{_1}" }
      assert_equal "3", ruby("-I#{folder}", *requires, "-e", "print Numo::Int8[3][0]")
    end
  end

  test "the environment sets Cumo's device and mode, and not Numo's" do
    script = "print [Cumo.device, Cumo.compatible_mode_enabled?, Numo::Int8[1].device].join(' ')"
    { nil => "cuda:0", "cpu" => "cpu", "cuda:1" => "cuda:1" }.each do |setting, device|
      variables = { "STRIDA_DEVICE" => setting, "CUMO_COMPATIBLE_MODE" => setting && "ON" }
      assert_equal "#{device} #{!setting.nil?} cpu", ruby("-rstrida/cumo", "-e", script, variables:)
    end
  end

  test "the k-means example gives the result of the C++ one" do
    assert_include ruby(File.expand_path("../../../examples/kmeans.rb", __dir__)),
                   "inertia: 1167859.384\nsizes: 179 120 89 178 163 370 181 199 164 154\n"
  end
end
