#!/usr/bin/env node
// Runs the hermes-tools binary from the package of this platform.
'use strict';

const { spawn } = require('node:child_process');
const { accessSync, constants, fstatSync } = require('node:fs');

/** The exit code of hermes-tools for a program that cannot be started. */
const CANNOT_START = 4;

/** @type {NodeJS.Signals[]} */
const PASSED_ON = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(CANNOT_START);
}

/** @returns {string} */
function findBinary() {
  /** @type {{name: string, version: string}} */
  const { name, version } = require(`${__dirname}/package.json`);
  const wanted = `${name}-${process.platform}-${process.arch}`;
  try {
    const binary = require.resolve(`${wanted}/bin/hermes-tools`);
    accessSync(binary, constants.X_OK);
    if (require(`${wanted}/package.json`).version === version) return binary;
  } catch {
    // Whatever is wrong with it, the way out is the same.
  }
  return fail(
    `the package ${wanted} ${version}, which holds the program, is not installed\n` +
      '  hint: install it beside this one; there are packages for macOS and for Linux with glibc, on x64 and arm64',
  );
}

/**
 * The open descriptors beyond the standard three that `args` name, as the shell's `<(…)` does.
 * @param {string[]} args
 * @returns {number[]}
 */
function descriptorsIn(args) {
  const named = args.map((arg) => Number(/\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(arg)?.[1]));
  return named.filter((descriptor) => {
    try {
      return descriptor > 2 && Boolean(fstatSync(descriptor));
    } catch {
      return false;
    }
  });
}

/**
 * Runs the binary as a child, and ends as it does.
 * @param {string} binary @param {string[]} args @param {number[]} descriptors
 */
function runAsChild(binary, args, descriptors) {
  const passed = [0, 1, 2, ...descriptors];
  const stdio = Array.from({ length: Math.max(...passed) + 1 }, (_, it) => (passed.includes(it) ? it : 'ignore'));
  // KILL cannot be passed on, but it closes this shell's stdin. It reads the child's id, and then a line if all went well.
  const watchdog = spawn('/bin/sh', ['-c', 'read -r id && ! read -r _ && kill "$id"'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  for (const part of [watchdog, watchdog.stdin]) part.on('error', () => {});

  // The child comes last, so that no signal finds it started and us unprepared.
  for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
  const child = spawn(binary, args, { stdio });
  if (child.pid !== undefined) watchdog.stdin.write(`${child.pid}\n`);
  child.on('error', (error) => fail(`cannot start ${binary}: ${error.message}`));

  child.on('exit', (code) => {
    process.exitCode = code ?? 1;
    watchdog.stdin.end('\n');
  });
  process.on('exit', () => {
    if (!child.signalCode) return;
    process.removeAllListeners(child.signalCode);
    process.kill(process.pid, child.signalCode);
  });
}

function main() {
  const binary = findBinary();
  const args = process.argv.slice(2);
  const descriptors = descriptorsIn(args);
  // From Node 22.15 on, this process can become the binary, but then it keeps only the standard streams.
  if (process.execve && descriptors.length === 0) process.execve(binary, [binary, ...args], process.env);
  else runAsChild(binary, args, descriptors);
}

main();
