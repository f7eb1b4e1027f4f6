# frozen_string_literal: true

require_relative "handles"
require_relative "link_state"
require_relative "module"

module Cumo
  module CUDA
    # The driver's C functions, over LinkState and Module.
    module Driver
      include LinkState::Kinds

      # rubocop:disable Naming/MethodName -- the names are CUDA's
      class << self
        def cuDeviceGet(ordinal) = DriverError.translating { Runtime.gpu(ordinal) && ordinal }

        # Makes a device current, and gives its primary context: Strida works in no other.
        def cuCtxCreate(_flags, device)
          DriverError.translating do
            Strida::Native.gpu_context(Runtime.gpu(device)).tap { Runtime.cudaSetDevice(device) }
          end
        end

        # The current device's context, or 0 without a GPU.
        def cuCtxGetCurrent = Strida::Native.gpu_count.zero? ? 0 : Strida::Native.gpu_context(Runtime.gpu)

        def cuLinkCreate = Handles.add(LinkState.new)
        def cuLinkAddData(state, kind, code, name) = Handles.fetch(LinkState, state).add_data(kind, code, name)
        def cuLinkAddFile(state, kind, path) = Handles.fetch(LinkState, state).add_file(kind, path)
        def cuLinkComplete(state) = Handles.fetch(LinkState, state).complete
        def cuLinkDestroy(state) = Handles.delete(LinkState, state).destroy

        def cuModuleLoad(path) = Handles.add(CUDA::Module.new.load_file(path))
        def cuModuleLoadData(code) = Handles.add(CUDA::Module.new.load(code))
        def cuModuleGetFunction(handle, name) = Handles.add(Handles.fetch(CUDA::Module, handle).get_function(name))
        def cuModuleGetGlobal(handle, name) = Handles.fetch(CUDA::Module, handle).get_global_var(name)
        def cuModuleUnload(handle) = Handles.delete(CUDA::Module, handle).unload

        # Function#call, for what `cuModuleGetFunction` gave.
        def launch(function, ...) = Handles.fetch(Function, function).call(...)
      end
      # rubocop:enable Naming/MethodName
    end
  end
end
