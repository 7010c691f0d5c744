// Built twice, with two names for PLUGIN_WORK, so that the libraries differ in nothing else.
#include "workload.h"

FRAME static void PLUGIN_WORK(void) { spin(30); }

void run_plugin(void) { PLUGIN_WORK(); }
