// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The parts of the BPF program that read a runtime's state at the sample. Each has a sampled.h, which says
// what it is given and what it sends.
#pragma once

enum fw_walker { FW_NO_WALKER, FW_CPYTHON_WALKER, FW_V8_WALKER };
