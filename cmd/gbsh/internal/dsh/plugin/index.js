// Gives DSH's agents gbsh's tools in place of their shell. It only forwards, as lines of JSON, to `gbsh dsh`.
// It imports nothing, since a plugin in a linked folder cannot find DSH's packages.

/**
 * @typedef {import('@deepseek-ai/cordis').Context} Context
 * @typedef {import('@deepseek-ai/dsh-agent').Agent} Agent
 * @typedef {import('@deepseek-ai/dsh-sandbox').SandboxMode} Mode
 * @typedef {import('@deepseek-ai/dsh-tools').ToolDefinition} Tool
 * @typedef {import('@deepseek-ai/dsh-tools').ToolRunContext} Execution
 * @typedef {{ reason: string, mode?: Mode, root?: boolean }} Question
 * @typedef {{ id: number, question?: Question, result?: object, error?: string }} Reply
 * @typedef {{ tools: Pick<Tool, 'name' | 'description' | 'parameters'>[], result: Tool['output']['schema'], prompt: string }} Description
 */

const { execFileSync, spawn } = process.getBuiltinModule('node:child_process')
const { createInterface } = process.getBuiltinModule('node:readline')

export const name = 'gbsh'
export const inject = ['agents', 'tools', 'systemPrompt', 'sandbox', 'sandboxPolicy', 'shellEnv']

/** The private pipe to `gbsh dsh`, which starts with the first request, and again after it has ended. */
class Pipe {
  /** @type {import('node:stream').Writable | undefined} */
  #input
  /** @type {Map<number, (reply: Reply) => void>} */
  #pending = new Map()
  #lastId = 0

  /** @param {string} binary @param {string[]} args */
  constructor(binary, args) {
    this.binary = binary
    this.args = args
  }

  #start() {
    const child = spawn(this.binary, this.args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true })
    let cause = 'it has ended'
    createInterface({ input: child.stdout }).on('line', (line) => {
      const reply = /** @type {Reply} */ (JSON.parse(line))
      this.#pending.get(reply.id)?.(reply)
    })
    child.stdin.on('error', () => {}) // 'close' follows
    child.on('error', (error) => (cause = error.message))
    child.on('close', () => {
      this.#input = undefined
      for (const [id, receive] of this.#pending) receive({ id, error: `gbsh did not answer (${cause}); a command may have run in part` })
    })
    return child.stdin
  }

  /**
   * @param {object} message
   * @param {AbortSignal} [signal]
   * @param {(question: Question) => Promise<object>} [answer]
   * @returns {Promise<object | undefined>}
   */
  request(message, signal, answer) {
    signal?.throwIfAborted()
    const id = ++this.#lastId
    const input = (this.#input ??= this.#start())
    const send = (/** @type {object} */ fields) => input.write(JSON.stringify({ id, ...fields }) + '\n')
    const cancel = () => send({ op: 'cancel' })
    signal?.addEventListener('abort', cancel)
    return new Promise((resolve, reject) => {
      this.#pending.set(id, ({ question, result, error }) => {
        if (question) {
          // DSH throws if the session has no open turn to ask in.
          answer?.(question).catch(() => ({})).then((fields) => send({ op: 'answer', ...fields }))
          return
        }
        this.#pending.delete(id)
        signal?.removeEventListener('abort', cancel)
        if (error) reject(new Error(error))
        else resolve(result)
      })
      send(message)
    })
  }

  close() {
    this.#input?.end()
  }
}

/**
 * Says how DSH would confine an agent's programs, in its own mode unless one is given.
 * @param {Context} ctx @param {Agent} agent @param {Mode} [wider]
 */
async function sandboxOf(ctx, agent, wider) {
  const policy = ctx.sandboxPolicy.resolve({ session: agent.session })
  const mode = wider ?? policy.mode
  if (mode === 'danger-full-access') return { mode }
  try {
    const { argv, denialSignatures } = await ctx.sandbox.confine(['bash'], { ...policy, mode })
    if (argv.at(-1) !== 'bash') throw new Error('this sandbox does not take the program as its last argument')
    return { mode, wrap: argv.slice(0, -1), denials: denialSignatures }
  } catch (error) {
    return { mode, failure: String(error) }
  }
}

/**
 * Returns the top-level agent that an agent works for, or the nearest to it that lives.
 * @param {Context} ctx @param {Agent} agent @returns {Agent}
 */
function rootOf(ctx, agent) {
  const { origin, parentSession } = agent.session.header
  const parent = origin === 'subagent' && parentSession && ctx.agents.get(parentSession)
  return parent ? rootOf(ctx, parent) : agent
}

/**
 * Puts a question through DSH's approval. It has no outcome if there is nobody to ask.
 * @param {Context} ctx @param {Agent} caller @param {Execution} exec @param {Question} question
 */
async function ask(ctx, caller, { name: toolName, callId, signal }, { reason, mode, root }) {
  const approval = ctx.get('approval')
  const agent = root ? rootOf(ctx, caller) : caller
  // DSH would say "rejected" here, which no person has said.
  if (!approval || (approval.overrideOf(agent.session) ?? approval.config.policy) === 'never') return {}
  const outcome = await approval.request({ agent, toolName, reason, signal, ...(agent === caller && { callId }) })
  return mode && outcome === 'allowed-once' ? { outcome, sandbox: await sandboxOf(ctx, caller, mode) } : { outcome }
}

/** @type {Pick<Tool, 'presentCall' | 'presentResult'>} */
const terminalCard = {
  presentCall(args) {
    const { command, description } = Object(args)
    return { card: 'terminal', title: String(command), ...(typeof description === 'string' && { description }) }
  },
  presentResult: (_, { content: [block], isError }) => (block?.type === 'text' && !isError ? { card: 'terminal', output: block.text } : undefined),
}

/**
 * Replaces an agent's shell, if it has one. The result takes the tools away again, and tells gbsh of events.
 * @param {Context} ctx @param {Agent} agent @param {Pipe} pipe @param {Description} description
 */
function mount(ctx, agent, pipe, { tools, result, prompt }) {
  const shell = ['bash', 'pwsh'].find((tool) => ctx.tools.get(tool, agent))
  if (!shell || ctx.tools.get('bash_input', agent)) return undefined // gbsh may be mounted twice
  const { session } = agent
  const identity = {
    id: session.header.id,
    root: rootOf(ctx, agent).session.header.id,
    workspace: ctx.sandboxPolicy.resolve({ session }).workspaceRoot,
    history: session.events.some((event) => event.type === 'tool/call'),
  }
  let mayHaveShell = identity.history

  /** @type {Tool['execute']} */
  async function execute(args, exec) {
    mayHaveShell = true
    const call = { op: 'call', agent: { ...identity, env: ctx.shellEnv.collect(exec) }, tool: exec.name, arguments: args }
    return pipe.request({ ...call, sandbox: await sandboxOf(ctx, agent) }, exec.signal, (question) => ask(ctx, agent, exec, question))
  }
  /** @type {Tool['output']} */
  const output = { schema: result, render: (_, value) => [{ type: 'text', text: Object(value).text }] }

  /** @type {(() => void)[]} */
  const undo = []
  const remove = () => undo.splice(0).forEach((step) => step())
  try {
    for (const tool of tools) undo.push(agent.ctx.tools.register({ ...tool, output, execute, ...(tool.name === 'bash' && terminalCard) }))
    if (shell === 'pwsh') undo.push(agent.ctx.tools.restrict({ deny: [shell] }))
    undo.push(agent.ctx.systemPrompt.section({ name: `tool:${shell}`, order: 105, text: prompt })) // in place of that tool's
  } catch (error) {
    remove() // thrown on, it would keep the agent from starting
    warn(error)
    return undefined
  }
  /** @param {'mode' | 'gone'} op */
  async function tell(op) {
    if (!mayHaveShell) return
    const sandbox = op === 'mode' ? await sandboxOf(ctx, agent) : undefined
    await pipe.request({ op, agent: identity, sandbox }).catch(() => {}) // there may be no shell, and the next call checks again
  }
  return { remove, tell }
}

/** @param {unknown} error */
function warn(error) {
  process.emitWarning(`gbsh leaves DSH's own shell in place; 'gbsh doctor' may say more. ${error}`)
}

/** @param {Context} ctx @param {{ binary?: string, unconfinedInSandboxedModes?: boolean }} [config] */
export function apply(ctx, config) {
  const binary = config?.binary ?? 'gbsh'
  /** @type {Description} */
  let description
  try {
    // Synchronous, as the first agent does not wait for plugins.
    description = JSON.parse(execFileSync(binary, ['dsh', '--describe'], { encoding: 'utf8', stdio: 'pipe', timeout: 30_000, windowsHide: true }))
  } catch (error) {
    return warn(error)
  }
  const pipe = new Pipe(binary, config?.unconfinedInSandboxedModes === true ? ['dsh', '--unconfined'] : ['dsh'])
  /** @type {Map<string, ReturnType<typeof mount>>} */
  const mounts = new Map()

  /** @param {Agent | undefined} agent */
  function remount(agent) {
    if (!agent) return
    const { id } = agent.session.header
    mounts.get(id)?.remove()
    mounts.set(id, mount(ctx, agent, pipe, description))
    mounts.get(id)?.tell('mode') // a resumed shell may have jobs of another mode
  }
  ctx.agents.list().forEach(remount)
  ctx.on('agent/created', ({ agent }) => remount(agent))
  ctx.on('agent-preset/selected', (id) => remount(ctx.agents.get(id)))
  ctx.on('session/event', (session, event) => {
    if (event.type === 'sandbox/mode') mounts.get(session.header.id)?.tell('mode')
  })
  ctx.on('agent/disposed', ({ agent }) => {
    mounts.get(agent.session.header.id)?.tell('gone')
    mounts.delete(agent.session.header.id)
  })
  ctx.effect(() => () => {
    mounts.forEach((mounted) => mounted?.remove())
    pipe.close()
  })
}
