import CCoCore

/// Wraps `action` so that it sees the calling code's task-local values. Call the result exactly once.
func withInheritedTaskLocals(_ action: @escaping () -> Void) -> () -> Void {
    SwiftRuntime.prepare()
    guard let locals = cco_task_locals_capture() else { return action }
    return {
        cco_task_locals_call(
            locals, { context, _ in Callback<Void>.call(context, ()) }, Callback<Void>.retained(action))
    }
}
