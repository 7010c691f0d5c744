flamewright_library(fw_advise PUBLIC fw_query PRIVATE fw_settings)

# A link, so that the build tree has each edit of a rule at once.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/flamewright)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rules ${PROJECT_BINARY_DIR}/share/flamewright/rules SYMBOLIC)
install(DIRECTORY rules DESTINATION share/flamewright COMPONENT analyzer)
