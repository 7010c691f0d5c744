find_package(CURL REQUIRED)
flamewright_library(fw_agent PUBLIC fw_capture fw_store PRIVATE CURL::libcurl)
