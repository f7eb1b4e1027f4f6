# frozen_string_literal: true

require_relative "handles"
require_relative "link_state"
require_relative "module"

module Cumo
  module CUDA
    # The driver's C functions, over LinkState and Module.
    module Driver
      include LinkState::Kinds

      LINK_STATES = Handles.new(LinkState, DriverError)
      MODULES = Handles.new(CUDA::Module, DriverError)
      FUNCTIONS = Handles.new(Function, DriverError)
      private_constant :LINK_STATES, :MODULES, :FUNCTIONS

      class << self
        def cuDeviceGet(ordinal) = DriverError.translating { Runtime.gpu(ordinal) && ordinal }

        # Makes a device current, and gives its primary context: Strida works in no other.
        def cuCtxCreate(_flags, device)
          DriverError.translating { Strida::Native.gpu_context(Runtime.gpu(device)).tap { Runtime.cudaSetDevice(device) } }
        end

        # The current device's context, or 0 without a GPU.
        def cuCtxGetCurrent = Strida::Native.gpu_count.zero? ? 0 : Strida::Native.gpu_context(Runtime.gpu)

        def cuLinkCreate = LINK_STATES.add(LinkState.new)
        def cuLinkAddData(state, kind, code, name) = LINK_STATES.fetch(state).add_data(kind, code, name)
        def cuLinkAddFile(state, kind, path) = LINK_STATES.fetch(state).add_file(kind, path)
        def cuLinkComplete(state) = LINK_STATES.fetch(state).complete
        def cuLinkDestroy(state) = LINK_STATES.delete(state).destroy

        def cuModuleLoad(path) = MODULES.add(CUDA::Module.new.load_file(path))
        def cuModuleLoadData(code) = MODULES.add(CUDA::Module.new.load(code))
        def cuModuleGetFunction(handle, name) = FUNCTIONS.add(MODULES.fetch(handle).get_function(name))
        def cuModuleGetGlobal(handle, name) = MODULES.fetch(handle).get_global_var(name)
        def cuModuleUnload(handle) = MODULES.delete(handle).unload

        # Function#call, for what `cuModuleGetFunction` gave.
        def launch(function, ...) = FUNCTIONS.fetch(function).call(...)
      end
    end
  end
end
