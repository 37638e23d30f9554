---Defines the highlight groups, as links that a colour scheme can override.
local links = {
  ThreshMeter = "DiagnosticOk",
  ThreshMeterWarning = "DiagnosticWarn",
  ThreshMeterCritical = "DiagnosticError",
  ThreshReclaimable = "DiagnosticInfo",
  ThreshBusy = "Special",
  ThreshMuted = "Comment",
  ThreshHeading = "Title",
  ThreshKey = "Special",
  ThreshUser = "DiagnosticInfo",
  ThreshTool = "Comment",
  ThreshResized = "DiagnosticInfo",
  ThreshOk = "DiagnosticOk",
  ThreshWarning = "DiagnosticWarn",
  ThreshError = "DiagnosticError",
  ThreshAdded = "Added",
  ThreshRemoved = "Removed",
  ThreshKindSystem = "Comment",
  ThreshKindCheckpoint = "Constant",
  ThreshKindUser = "DiagnosticHint",
  ThreshKindAssistant = "DiagnosticOk",
  ThreshKindFiles = "DiagnosticInfo",
  ThreshKindEdits = "DiagnosticWarn",
  ThreshKindCommands = "DiagnosticError",
  ThreshKindOther = "NonText",
}

for group, target in pairs(links) do
  vim.api.nvim_set_hl(0, group, { link = target, default = true })
end
