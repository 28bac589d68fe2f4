// A DSH plugin that does what a person would: it answers approvals as the test says, and changes the sandbox mode.

export const inject = ['tools', 'permissionPresets']

/** @param {import('@deepseek-ai/cordis').Context} ctx @param {{ url: string }} config */
export function apply(ctx, { url }) {
  ctx.on('approval/request', async ({ reason = '' }) => {
    const response = await fetch(url, { method: 'POST', body: reason })
    return /** @type {import('@deepseek-ai/dsh-user-approval').ApprovalOutcome} */ (await response.text())
  })
  ctx.tools.register({
    name: 'set_mode',
    description: 'Change the sandbox mode.',
    parameters: { type: 'object', properties: { mode: { type: 'string' } } },
    output: { schema: { type: 'string' }, render: () => [{ type: 'text', text: 'set' }] },
    async execute(args, { agent }) {
      if (agent) ctx.permissionPresets.set(agent.session, Object(args).mode)
      return ''
    },
  })
}
