---@meta
-- The parts of docs/protocol.md that the plugin reads.

---@alias thresh.Mode "act"|"plan"
---@alias thresh.Decision "once"|"session"|"always"|"deny"|"sandbox"|"sandboxAlways"|"never"
---@alias thresh.ToolKind "read"|"edit"|"command"|"search"|"recall"|"other"
---@alias thresh.TodoStatus "pending"|"inProgress"|"done"

---@class thresh.Todo
---@field text string
---@field status thresh.TodoStatus

---@class thresh.Job
---@field job integer
---@field command string
---@field sandboxed boolean

---@class thresh.JobOutput
---@field text string
---@field ended? string

---@alias thresh.ServerAction "trust"|"distrust"|"restart"|"signIn"|"signOut"

---@class thresh.ServerStatus
---@field name string
---@field state "off"|"untrusted"|"starting"|"ready"|"needsSignIn"|"failed"
---@field problem? string It may have several lines.

---@class thresh.ServerInfo: thresh.ServerStatus
---@field source string
---@field definition? string
---@field version string
---@field tools string[]
---@field actions thresh.ServerAction[]

---@class thresh.ServerList
---@field servers thresh.ServerInfo[]
---@field problems string[]

---@class thresh.SessionInfo
---@field sessionId string
---@field logPath string
---@field mode thresh.Mode

---@class thresh.Usage
---@field sessionId string
---@field tokens integer
---@field window integer 0 until a model is known.
---@field threshold integer
---@field reclaimable integer
---@field estimated boolean
---@field pressure "normal"|"warning"|"critical"
---@field activity "idle"|"working"|"compacting"
---@field kinds { kind: string, tokens: integer }[]
---@field todos? thresh.Todo[] An older server sends none.
---@field planReady? boolean
---@field jobs? thresh.Job[] An older server sends none.
---@field servers? thresh.ServerStatus[] An older server sends none.
---@field model? string
---@field cost? number
---@field warning? string

---@class thresh.Entry
---@field entryId integer
---@field kind string
---@field label string
---@field tokens integer
---@field pinned boolean
---@field pruned boolean
---@field inCheckpoint? boolean The checkpoint above it quotes it.

---@class thresh.FileSize
---@field path string
---@field uri string
---@field tokens integer
---@field state "fresh"|"stale"|"superseded"
---@field pinned boolean
---@field copies { state: string, firstLine: integer }[]

---@class thresh.Extra
---@field kind "server"|"skill"|"image"
---@field name string
---@field tokens integer
---@field entryIds integer[]

---@class thresh.ContextReport: thresh.Usage
---@field extras? thresh.Extra[] An older server sends none.
---@field files thresh.FileSize[]
---@field entries thresh.Entry[]
---@field totals { requests: integer, cached: integer, uncached: integer, output: integer }
---@field timeline { tokens: integer, mark?: string }[]
---@field canUndo boolean

---@class thresh.Preview
---@field previewId integer
---@field summary string
---@field before integer
---@field after integer
---@field dropped thresh.Entry[]
---@field edited? boolean
---@field outdated? boolean

---@class thresh.Attachment
---@field uri string
---@field range? lsp.Range
---@field text? string
---@field output? boolean A program printed `text`.
---@field image? string In Base64.
---@field blob? string Stands for `image` in a message that has come back.
---@field label? string
---@field mentioned? boolean It counts only while the prompt names it.

---@class thresh.UnsentMessage
---@field messageId integer
---@field turnId integer
---@field text string
---@field steering boolean
---@field attachments thresh.Attachment[]

---@class thresh.MessageList
---@field sessionId string
---@field revision integer
---@field waiting thresh.UnsentMessage[]
---@field returned thresh.UnsentMessage[]

---@class thresh.Event
---@field kind string
---@field turnId integer
---@field sessionId? string Absent, like `seq`, from the plugin's own notices.
---@field seq? integer
---@field toolKind? thresh.ToolKind Of a call or a result. An older server sends none, and a newer one may have more.
---@field [string] any The fields of that kind.

---@class thresh.Change
---@field path? string
---@field uri? string
---@field diff? string
---@field oldText? string
---@field newText? string

---@class thresh.FileDiff: thresh.Change
---@field created boolean
---@field deleted? boolean
---@field remark? string What the diff has no lines for.
---@field reverted boolean

---@class thresh.Hunk
---@field id string
---@field line integer From 0. Where lines were only removed, the one after them, which may be past the end.
---@field count integer How many lines are new.
---@field removed string[]

---@class thresh.PendingFile
---@field path string
---@field uri string
---@field version? integer Of the buffer that the lines are those of.
---@field remark? string For a change that has no hunks.
---@field hunks thresh.Hunk[]

---@class thresh.PendingChanges
---@field files thresh.PendingFile[]
---@field more boolean

---@class thresh.PendingUpdate
---@field sessionId string
---@field paths string[] Of all files, in order.
---@field files thresh.PendingFile[] Those that differ from the last update.
---@field more boolean

---@class thresh.ChangePlace
---@field uri string
---@field line integer From 0.
---@field number integer
---@field total integer

---@class thresh.Conflict
---@field path string "." if it concerns no single file.
---@field reason string

---@class thresh.Reverted
---@field reverted string[]
---@field conflicts thresh.Conflict[]

---@class thresh.Choice
---@field decision thresh.Decision
---@field label string
---@field detail? string

---@class thresh.Permission: thresh.Change
---@field sessionId string
---@field turnId integer
---@field callId string
---@field title string
---@field choices? thresh.Choice[] An older server sends none.
---@field options thresh.Decision[]
---@field detail? string
---@field caution? string
---@field command? string
---@field server? string The MCP server that it is about.
---@field rule? string

---@class thresh.ApplyEdit
---@field uri string
---@field expectedText string
---@field edits lsp.TextEdit[]
---@field reload boolean
---@field save boolean

---@class thresh.Relay
---@field method string
---@field uri? string
---@field params table
---@field positions? table<string, lsp.Position> By encoding.

---@class thresh.RelayAnswer
---@field server string
---@field encoding? string
---@field result? any
---@field error? string
---@field busy? string
