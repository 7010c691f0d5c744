// Works in code that V8 compiles as it runs.
'use strict';

function crunch(seed) {
  for (let step = 0; step < 1000000; ++step) seed = (seed * 31 + step) | 0;
  return seed;
}

function drive() {
  let seed = 1;
  for (let round = 0; round < 60; ++round) seed = crunch(seed);
  return seed;
}

drive();
