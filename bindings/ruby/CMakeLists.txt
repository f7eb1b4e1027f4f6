# Leaves the extension in the build folder, for `ruby -I bindings/ruby/lib -I <build>/ruby`.
find_program(RUBY_EXECUTABLE ruby REQUIRED)
execute_process(COMMAND ${RUBY_EXECUTABLE} -e "print RbConfig::CONFIG.values_at('rubyhdrdir', 'rubyarchhdrdir').join(';')"
                OUTPUT_VARIABLE ruby_include_dirs COMMAND_ERROR_IS_FATAL ANY)

file(GLOB sources CONFIGURE_DEPENDS ext/strida/*.cpp)
add_library(strida_ruby MODULE ${sources})
target_include_directories(strida_ruby SYSTEM PRIVATE ${ruby_include_dirs})
# Ruby's own symbols come from the process that loads the extension.
target_link_libraries(strida_ruby PRIVATE strida strida_options)
set_target_properties(strida_ruby PROPERTIES PREFIX "" OUTPUT_NAME native
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ruby/strida)

# The gem keeps its own copy of the library beside the extension.
set_target_properties(strida_ruby PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS strida_ruby LIBRARY DESTINATION strida COMPONENT ruby EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:strida> DESTINATION strida RENAME $<TARGET_SONAME_FILE_NAME:strida>
        COMPONENT ruby EXCLUDE_FROM_ALL)
