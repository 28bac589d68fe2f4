// These packages add their services and events to the type of the context.
import '@deepseek-ai/dsh-agent-presets/types'
import '@deepseek-ai/dsh-permission-presets'
import '@deepseek-ai/dsh-sandbox-policy'
import '@deepseek-ai/dsh-shell-env'
import '@deepseek-ai/dsh-system-prompt'
import '@deepseek-ai/dsh-user-approval'
