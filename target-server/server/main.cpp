#include "target-server/server/command.hpp"

int main(int argc, char** argv) { return flamewright::target::run_server_command(argc, argv); }
