// A real Minecraft client for tests. It reads a command a line and prints a JSON event a line;
// docs/stand-in.md lists both.

import { createInterface } from 'node:readline'
import protocol from 'minecraft-protocol'
import mineflayer from 'mineflayer'
import { Vec3 } from 'vec3'

/** @typedef {import('mineflayer').Bot} Bot */

/** The version to speak, by the protocol number in the server's ping. */
const VERSIONS = new Map([[769, '1.21.4'], [775, '26.1']])
/** Any version can read a refusal, so this one is used when the ping names none of ours. */
const FALLBACK_VERSION = '1.21.4'
const TIMEOUT_MS = 30_000

/**
 * @param {string} event
 * @param {string} [text]
 */
function emit (event, text) {
  process.stdout.write(JSON.stringify({ event, text }) + '\n')
}

/** @param {unknown} error */
function report (error) {
  emit('error', error instanceof Error ? error.message || error.name : String(error))
}

/** Prints the last event, and exits once it has been written. */
function end () {
  process.stdout.write(JSON.stringify({ event: 'end' }) + '\n', () => process.exit(0))
}

/**
 * @param {string} host
 * @param {number} port
 * @returns {Promise<string>}
 */
async function detectVersion (host, port) {
  try {
    const status = await protocol.ping({ host, port, version: FALLBACK_VERSION, closeTimeout: TIMEOUT_MS })
    return (typeof status.version === 'object' && VERSIONS.get(status.version.protocol)) || FALLBACK_VERSION
  } catch {
    return FALLBACK_VERSION
  }
}

/**
 * Flattens a chat component, in its JSON or its NBT shape, to plain text.
 * @param {any} component
 * @returns {string}
 */
function plainText (component) {
  if (typeof component !== 'object' || component === null) return String(component ?? '')
  if (Array.isArray(component)) return component.map(plainText).join('')
  if ('value' in component) return plainText(component.value)
  return plainText(component.text ?? component.translate) + plainText(component.extra)
}

/**
 * A refusal during login is JSON text, and a kick during play is NBT.
 * @param {unknown} reason
 */
function kickText (reason) {
  try {
    return plainText(typeof reason === 'string' ? JSON.parse(reason) : reason)
  } catch {
    return String(reason)
  }
}

/**
 * @param {Bot} bot
 * @param {string} coordinates "X Y Z"
 */
function blockAt (bot, coordinates) {
  if (!/^-?\d+ -?\d+ -?\d+$/.test(coordinates)) throw new Error(`want X Y Z, not "${coordinates}"`)
  const [x, y, z] = coordinates.split(' ').map(Number)
  const block = bot.blockAt(new Vec3(x, y, z))
  if (block === null) throw new Error(`${coordinates} is not loaded`)
  return block
}

/**
 * Resolves when the server says that a block has changed. Mineflayer's own events cannot show
 * that, because it clears a dug block without waiting.
 * @param {Bot} bot
 * @param {Vec3} position
 * @returns {Promise<void>}
 */
function serverChanged (bot, position) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      bot._client.off('block_change', onChange)
      reject(new Error(`the server did not confirm the change at ${position}`))
    }, TIMEOUT_MS)
    /** @param {{ location: Vec3 }} packet */
    function onChange ({ location }) {
      if (!position.equals(location)) return
      clearTimeout(timer)
      bot._client.off('block_change', onChange)
      resolve()
    }
    bot._client.on('block_change', onChange)
  })
}

/**
 * @param {Bot} bot
 * @param {string} command
 * @param {string} argument
 */
async function run (bot, command, argument) {
  switch (command) {
    case 'chat':
      return bot.chat(argument)
    case 'block':
      return emit('block', blockAt(bot, argument).name)
    case 'dig': {
      const block = blockAt(bot, argument)
      if (block.name === 'air') throw new Error(`there is nothing to dig at ${argument}`)
      await Promise.all([serverChanged(bot, block.position), bot.dig(block, true)])
      return emit('dug')
    }
    case 'place': {
      const below = bot.blockAt(blockAt(bot, argument).position.offset(0, -1, 0))
      if (below === null || below.name === 'air') throw new Error(`there is nothing to build on below ${argument}`)
      await bot.placeBlock(below, new Vec3(0, 1, 0))
      return emit('placed')
    }
    default:
      throw new Error(`unknown command "${command}"`)
  }
}

/**
 * Runs commands in order, each but quit waiting for the spawn. The end of input ends nothing.
 * @param {Bot} bot
 */
async function obey (bot) {
  const spawned = new Promise(resolve => bot.once('spawn', () => resolve(undefined)))
  for await (const line of createInterface({ input: process.stdin })) {
    const [command, ...words] = line.trim().split(' ')
    if (command === 'quit') {
      bot.end()
    } else if (command !== '') {
      await spawned
      await run(bot, command, words.join(' ')).catch(report)
    }
  }
}

const [host, port, username, ...extra] = process.argv.slice(2)
if (username === undefined || extra.length > 0 || !/^\d+$/.test(port)) {
  console.error('usage: node bot.js HOST PORT NAME')
  process.exit(2)
}

// Libraries log to the console, and standard output is only for events.
console.log = console.error

const version = await detectVersion(host, Number(port))
const bot = mineflayer.createBot({ host, port: Number(port), username, version, auth: 'offline', logErrors: false })
bot.on('spawn', () => emit('spawn'))
bot.on('messagestr', text => emit('message', text))
bot.on('kicked', reason => emit('kicked', kickText(reason)))
bot.on('error', report)
bot.once('end', end)
await obey(bot)
