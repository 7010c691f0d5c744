#pragma once

namespace flamewright::target {

int run_server_command(int argc, char** argv);

}  // namespace flamewright::target
