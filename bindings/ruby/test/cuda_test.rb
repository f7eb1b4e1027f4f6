# frozen_string_literal: true

require_relative "test_helper"
require "open3"
require "stringio"
require "tmpdir"

# Cumo::CUDA's devices and pools, which work on the CPU too, and its environment variables.
class CudaTest < Test::Unit::TestCase
  CUDA = Cumo::CUDA

  def run_ruby(program, environment)
    paths = $LOAD_PATH.flat_map { ["-I", _1] }
    output, status = Open3.capture2e(environment, RbConfig.ruby, *paths, "-rstrida/cumo", "-e", program)
    assert_predicate status, :success?, output
    output
  end

  test "a device is current while a block runs, even one that raises" do
    before = Cumo.device
    last = CUDA::Runtime.cudaGetDeviceCount - 1
    assert_equal(last, CUDA::Device.new(last).with { CUDA::Device.get_currend_id })
    assert_raise(IOError) { CUDA::Device.new(last).with { raise IOError } }
    assert_equal before, Cumo::SFloat.zeros(1).device
  end

  test "a device that does not exist is refused" do
    [-1, CUDA::Runtime.cudaGetDeviceCount].each do |id|
      assert_raise(CUDA::RuntimeError) { CUDA::Device.new(id).use }
      assert_raise(CUDA::DriverError) { CUDA::Driver.cuDeviceGet(id) }
    end
    assert_raise(TypeError) { CUDA::Runtime.cudaSetDevice("0") }
  end

  test "synchronizing computes what is pending" do
    pending = Cumo::SFloat.new(100_000).seq * 2
    assert_not_empty Strida.explain(pending)
    CUDA::Device.new.synchronize
    assert_empty Strida.explain(pending)
  end

  test "the pool counts what is used and what is kept" do
    pool = CUDA::MemoryPool
    array = Cumo::UInt8.zeros(100 << 20).tap { Strida.evaluate(_1) }
    used = pool.used_bytes
    array.free
    assert_operator used - pool.used_bytes, :>=, 100 << 20
    assert_operator pool.free_bytes, :>=, 100 << 20
    assert_operator pool.n_free_blocks, :>=, 1
    kept = pool.total_bytes
    pool.free_all_blocks
    assert_operator pool.total_bytes, :<, kept
  end

  test "switching the pool tells how it was" do
    answers = %i[disable enabled? enable enabled?].map { CUDA::MemoryPool.public_send(_1) }
    assert_equal [true, false, false, true], answers
    assert_equal "false", run_ruby("print Cumo::CUDA::MemoryPool.enabled?", "CUMO_MEMORY_POOL" => "OFF")
  end

  test "a GPU describes itself" do
    omit "needs a GPU" if Cumo.device == "cpu"
    assert_match(/\A\d{2,3}\z/, CUDA::Device.new.compute_capability)
    assert_equal 32, CUDA::Runtime.cudaDeviceGetAttributes(10, 0)
    assert_raise(CUDA::RuntimeError) { CUDA::Runtime.cudaDeviceGetAttributes(-5, 0) }
    assert_operator [CUDA::Runtime.cudaDriverGetVersion, CUDA::Runtime.cudaRuntimeGetVersion].min, :>=, 12_000
    assert_equal CUDA::Driver.cuCtxCreate(0, CUDA::Driver.cuDeviceGet(0)), CUDA::Driver.cuCtxGetCurrent.nonzero?
  end

  test "waits for a GPU are reported by line" do
    omit "needs a GPU" if Cumo.device == "cpu"
    program = "a = Cumo::SFloat.new(9).seq\n2.times { a.sum.to_f }"
    warning = "-e:2: warning: Cumo waits for the GPU here\n"
    assert_equal warning, run_ruby(program, "CUMO_SHOW_WARNING" => "ON")
    assert_equal warning * 2, run_ruby(program, "CUMO_SHOW_WARNING" => "ON", "CUMO_SHOW_WARNING_ONCE" => "OFF")
  end

  test "handles that are unknown, destroyed or of another kind raise" do
    program = CUDA::NVRTC.nvrtcCreateProgram("", "empty.cu", [], [])
    state = CUDA::Driver.cuLinkCreate
    assert_raise(ArgumentError) { CUDA::Driver.cuModuleUnload(state) }
    assert_raise(CUDA::NVRTCError) { CUDA::NVRTC.nvrtcGetPTX(program) }
    assert_raise(TypeError) { CUDA::NVRTC.nvrtcCompileProgram(program, "-DA") }
    CUDA::NVRTC.nvrtcDestroyProgram(program)
    CUDA::Driver.cuLinkDestroy(state)
    [program, state, 0, nil].each do |handle|
      %i[nvrtcGetPTX nvrtcGetProgramLog nvrtcDestroyProgram].each do |name|
        assert_raise(ArgumentError) { CUDA::NVRTC.public_send(name, handle) }
      end
      %i[cuLinkComplete cuLinkDestroy cuModuleUnload].each do |name|
        assert_raise(ArgumentError) { CUDA::Driver.public_send(name, handle) }
      end
    end
  end

  test "objects that are destroyed or not loaded raise" do
    assert_raise(CUDA::DriverError) { CUDA::LinkState.new { _1.add_ptr_data("", "a.ptx") }.complete }
    assert_raise(CUDA::DriverError) { CUDA::LinkState.new.add_data(5, "", "a.ptx") }
    assert_raise(CUDA::DriverError) { CUDA::Module.new.get_global_var("count") }
    assert_raise(CUDA::DriverError) { CUDA::Module.new.load_file(File.join(__dir__, "absent.cubin")) }
    assert_raise(CUDA::NVRTCError) { CUDA::NVRTCProgram.new("").tap(&:destroy).compile }
  end

  test "a kernel's name is a C identifier" do
    names = ["_k9", "K", "", "9k", "k\n", "k-1", "é"]
    assert_equal %w[_k9 K], names.select { CUDA::Compiler.valid_kernel_name?(_1) }
  end
end

# Compiling, which needs only NVRTC.
class NvrtcTest < Test::Unit::TestCase
  CUDA = Cumo::CUDA

  def setup
    CUDA::NVRTC.nvrtcVersion
  rescue CUDA::NVRTCError => e
    omit e.message
  end

  test "a program takes headers and options, and keeps its warnings" do
    source = %(#include "limit.h"\nextern "C" __global__ void mark(int* out) { int idle; *out = LIMIT + EXTRA; })
    program = CUDA::NVRTC.nvrtcCreateProgram(source, "mark.cu", ["#define LIMIT 4000"], ["limit.h"])
    CUDA::NVRTC.nvrtcCompileProgram(program, ["-DEXTRA=321"])
    assert_match(/\.entry mark.*4321/m, CUDA::NVRTC.nvrtcGetPTX(program))
    assert_match(/mark\.cu.*idle/, CUDA::NVRTC.nvrtcGetProgramLog(program))
    assert_raise(CUDA::NVRTCError) { CUDA::NVRTC.nvrtcCompileProgram(program, []) }
    assert_match(/EXTRA/, CUDA::NVRTC.nvrtcGetProgramLog(program))
  end

  test "the compiler targets the architecture that is asked for" do
    ptx = CUDA::Compiler.new.compile_using_nvrtc("__global__ void idle() {}", arch: "compute_80")
    assert_match(/\.target sm_80/, ptx)
  end

  test "an error shows the log, the options and the numbered source" do
    compiler = CUDA::Compiler.new
    error = assert_raise(CUDA::CompileError) { compiler.compile_using_nvrtc("// one\nnonsense;", options: ["-DA"]) }
    assert_match(/-DA.*error.*^2  nonsense;$/m, StringIO.new.tap { error.dump(_1) }.string)
  end
end

# Linking, loading and launching.
class CudaModuleTest < Test::Unit::TestCase
  CUDA = Cumo::CUDA
  SOURCE = <<~CUDA
    __device__ int launches = 40;
    extern "C" __global__ void scale(const float* in, float* out, float factor, double shift, int count) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i == 0) ++launches;
      if (i < count) out[i] = in[i] * factor + shift;
    }
  CUDA

  def setup
    omit "needs a GPU" if Cumo.device == "cpu"
    @folder = Dir.mktmpdir
  end

  def teardown = @folder && FileUtils.remove_entry(@folder)

  def compiled(**options) = CUDA::Compiler.new.compile_with_cache(SOURCE, cache_dir: @folder, **options)

  def scaled(kernel, input = Cumo::SFloat.new(100).seq + 1, output = Cumo::SFloat.new(100))
    kernel.call(2, [64], [input, output, [2].pack("f"), 0.5, 100])
    output.to_a
  end

  test "a kernel reads pending arrays, and writes to arrays and variables" do
    loaded = compiled
    output = Cumo::SFloat.zeros(100)
    earlier = output + 1
    input = Cumo::SFloat.new(100).seq(1).freeze
    assert_equal (1..100).map { (2 * _1) + 0.5 }, scaled(loaded.get_function("scale"), input, output)
    assert_equal [1], earlier.to_a.uniq
    assert_equal [41], loaded.get_global_var("launches").unpack("l")
  end

  test "missing names, bad arguments and unloaded modules raise" do
    loaded = compiled
    kernel = loaded.get_function("scale")
    %i[get_function get_global_var].each do |name|
      assert_raise(CUDA::DriverError) { loaded.public_send(name, "absent") }
    end
    assert_raise(Cumo::NArray::OperationError) { scaled(kernel, Cumo::SFloat.zeros(100, 2)[true, 0]) }
    assert_raise(CUDA::DriverError) { kernel.call(0, 1 << 20, []) }
    loaded.unload
    assert_raise(CUDA::DriverError) { scaled(kernel) }
  end

  test "the cache is keyed by the extra source, and a damaged entry is replaced" do
    compiled
    entry, = Dir.glob(File.join(@folder, "*"))
    intact = File.binread(entry)
    ["", intact.chop].each do |damaged|
      File.binwrite(entry, damaged)
      assert_in_delta 2.5, scaled(compiled.get_function("scale")).first
      assert_equal intact, File.binread(entry)
    end
    compiled(extra_source: "other")
    assert_equal 2, Dir.children(@folder).size
  end

  test "the driver links files and data, and loads the result" do
    driver = CUDA::Driver
    caller_ptx, callee_ptx = ['__device__ int seven(); extern "C" __global__ void put(int* out) { *out = seven(); }',
                              "__device__ int seven() { return 7; }"].map do |source|
      CUDA::Compiler.new.compile_using_nvrtc(source, options: ["-rdc=true"])
    end
    state = driver.cuLinkCreate
    driver.cuLinkAddData(state, driver::CU_JIT_INPUT_PTX, caller_ptx, "caller.ptx")
    assert_raise(CUDA::DriverError) { driver.cuLinkComplete(state) }
    driver.cuLinkAddFile(state, driver::CU_JIT_INPUT_PTX, written("callee.ptx", callee_ptx))
    loaded = driver.cuModuleLoad(written("linked.cubin", driver.cuLinkComplete(state)))
    output = Cumo::Int32.zeros(1)
    driver.launch(driver.cuModuleGetFunction(loaded, "put"), 1, 1, [output])
    assert_equal [7], output.to_a
  end

  test "bytes that are not code raise" do
    ["", "not code", "\x7FELF#{"\x02" * 70}"].each do |code|
      assert_raise(CUDA::DriverError) { CUDA::Driver.cuModuleLoadData(code) }
    end
  end

  def written(name, contents) = File.join(@folder, name).tap { File.binwrite(_1, contents) }
end
