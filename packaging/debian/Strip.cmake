# Run by CPack on the staged files. The server keeps its symbols: it is there to be profiled.
file(GLOB programs ${CPACK_TEMPORARY_DIRECTORY}/*/usr/bin/flamewright*)
list(FILTER programs EXCLUDE REGEX "/flamewright-server[^/]*$")
execute_process(COMMAND strip ${programs} COMMAND_ERROR_IS_FATAL ANY)
