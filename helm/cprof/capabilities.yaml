# The sets that the value `capabilities` chooses from. A test takes each capability away in turn,
# and sees what its comment says go wrong.
sysAdmin:
  - SYS_ADMIN # BPF, uprobes, and perf events where kernel.perf_event_paranoid is above 2
  - SYS_PTRACE # the mappings and root folders of other users' processes
  - DAC_READ_SEARCH # binaries that only their owner may read
perfmon:
  - BPF # loading the programs
  - PERFMON # perf events, and programs that read memory
  - CHECKPOINT_RESTORE # libraries that were replaced or deleted while in use
  - SYS_PTRACE
  - DAC_READ_SEARCH
