// usage: scenes.js SCENE [wait]
// Each scene is a function that works for a time on the CPU, so a busy machine changes no count of samples.
/* eslint-env node, es2017 */
'use strict';

const fs = require('fs');
const vm = require('vm');
const {Worker, isMainThread} = require('worker_threads');

exports.sink = 0;  // so that no result is unused

function cpuSeconds() {
  const {user, system} = process.cpuUsage();
  return (user + system) / 1e6;
}

function repeat(seconds, step) {
  const end = cpuSeconds() + seconds;
  do exports.sink ^= step();
  while (cpuSeconds() < end);
}

function spin(rounds) {
  let seed = rounds;
  while (rounds-- > 0) seed = (((seed * 31 + rounds) | 0) * 17 + 3) | 0;  // the hot line
  return seed;
}

function heavy(rounds) {
  return spin(3 * rounds) + 1;
}

function light(rounds) {
  return spin(rounds) + 1;
}

function split() {
  let sum = 0;
  for (let round = 0; round < 200; ++round) {
    sum ^= heavy(1000);  // the costly call
    sum ^= light(1000);
  }
  return sum;
}

function ratio() {
  repeat(1.5, split);
}

// Needs --allow-natives-syntax. The callers of spin() are still inlined.
function outOfLine() {
  new Function('spin', '%NeverOptimizeFunction(spin)')(spin);
  ratio();
}

function surprised(rounds) {
  return rounds > 0 ? repeat(0.5, split) : 0;
}

function optimist(values) {
  return surprised(values[0]) + 1;
}

// Needs --allow-natives-syntax. V8 rebuilds the frames of inlined calls, with return addresses of its own.
function deoptimized() {
  new Function('f', `%PrepareFunctionForOptimization(f); %PrepareFunctionForOptimization(arguments[1]);
      f([0]); f([0]); %OptimizeFunctionOnNextCall(f); f([0]);`)(optimist, surprised);
  optimist([1]);
}

function leftInner(value) {
  return (value * 31 + 7) | 0;
}

function leftOuter(value) {
  return leftInner(value) ^ leftInner(value + 1, 'a spare argument');
}

function rightInner(value, missing) {
  return missing ? 0 : (value * 17 + 3) | 0;
}

function RightItem(value) {
  this.value = rightInner(value);
}

function rightEach(value) {
  return new RightItem(value).value;
}

function rightOuter(value) {
  return [value, 1].map(rightEach)[0];
}

function turns() {
  let value = 1;
  for (let round = 0; round < 50000; ++round) value = rightOuter(leftOuter(value & 0xffff) & 0xffff);
  return value;
}

function alternate() {
  repeat(1.5, turns);
}

// Function N calls helper N % 3 from line N % 5 + 2 of file N, and is garbage soon after.
function makeAndRun(number) {
  const call = `sum ^= helpers[${number % 3}](150 + [round, () => round].length);`;
  const source =
      `(function made${number}(helpers) { let sum = 0; for (let round = 0; round < 2000; ++round)` +
      `${'\n'.repeat(number % 5 + 1)}${call} return sum; })`;
  return vm.runInThisContext(source, {filename: `made${number}.js`})(helpers);
}

const helpers = [
  function helper0(rounds) {
    return spin(rounds) + 1;
  },
  function helper1(rounds) {
    return spin(rounds) + 2;
  },
  function helper2(rounds) {
    return spin(rounds) + 3;
  },
];

function collected() {
  let number = 0;
  repeat(3, () => {
    if (number % 16 === 15) global.gc();
    return makeAndRun(++number);
  });
}

class Cart {
  constructor() {
    this.size = this.größe;
  }
  get größe() {
    return Cart.合計();
  }
  static 合計() {
    return shop.pay();
  }
}

const shop = {};
shop.pay = function() {
  return [1].map((count) => spin(count * 100000))[0];
};

function names() {
  repeat(0.4, function buy() {
    return new Cart().size;
  });
}

function descend(depth, seconds) {
  return depth === 0 ? repeat(seconds, () => spin(100000)) : descend(depth - 1, seconds) + 1;
}

function deep() {
  descend(500, 0.4);
}

function mixed() {
  const zeros = fs.openSync('/dev/zero', 'r'), buffer = Buffer.alloc(1 << 20);
  const text = JSON.stringify(Array.from({length: 1000}, (_, index) => index));
  const reviver = (key, value) => spin(300) && value;
  repeat(0.3, function inKernel() {
    return fs.readSync(zeros, buffer);
  });
  repeat(0.3, function inZlib() {
    return require('zlib').deflateSync(buffer).length;
  });
  repeat(0.3, function throughNative() {
    return JSON.parse(text, reviver).length;
  });
  repeat(0.3, function inRegExp() {
    return /(\d+,)+x/.test(text.slice(0, 900));
  });
}

function inWorker() {
  for (let round = 0; round < 1000; ++round) exports.sink ^= spin(100000);
}

function workers() {
  new Worker(__filename);
  new Worker(__filename);
}

function nap() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
}

function naps() {
  for (let round = 0; round < 10; ++round) {
    nap();
    repeat(0.02, () => spin(100000));
  }
}

// Exports run(), which calls the import spin() and then counts down from 100,000.
const WASM = '0061736d0100000001040160000002' +
    '0a01016d047370696e0000030201000707010372756e0001' +
    '0a1a011801017f100041a08d0621000340200041016b22000d000b0b';

function webAssembly() {
  const imports = {
    m: {
      spin: function imported() {
        exports.sink ^= spin(20000);
      }
    }
  };
  const {run} = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WASM, 'hex')), imports).exports;
  repeat(0.5, function intoWasm() {
    return run();
  });
}

function waitForInput() {
  fs.writeSync(1, 'ready\n');
  fs.readSync(0, Buffer.alloc(1));
}

if (isMainThread) {
  if (process.argv[3] === 'wait') waitForInput();
  const scenes =
      {ratio, outOfLine, deoptimized, alternate, collected, names, deep, mixed, workers, naps, webAssembly};
  scenes[process.argv[2]]();
} else {
  inWorker();
}
