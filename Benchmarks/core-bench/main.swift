// CoCore's workloads. The files in go/ define those that the peers share.
import BenchKit

runWorkload(from: [
    "generator": generator, "treewalk": treewalk,
    "pingpong": pingpong, "pipeline": pipeline, "fanin": fanin, "select": selectFour, "ask": ask, "timeout": timeout,
    "mutex": mutex, "mutex-held": mutexHeld, "broadcast": broadcast, "resource": resource,
    "spawn": spawn, "spawn-map": spawnByMap, "skynet": skynet, "skynet-eager": eagerSkynet,
    "parked": parked, "parked-small": parkedOnSmallStacks, "workers": workers, "burst": burst,
    "queue-pingpong": queuePingpong, "queue-callbacks": queueCallbacks, "split-pingpong": splitPingpong,
    "scale-coroutines": scaleCoroutines, "scale-timers": scaleTimers, "scale-elements": scaleElements,
    "call-async": callAsync, "call-actor": callActor, "call-coroutine": callCoroutine, "task-pingpong": taskPingpong,
    "stages": coarseStages, "stages-fine": fineStages, "skew": skew, "hog": hog, "blocked": blocked, "tail": tail,
    "snapshot": snapshot, "snapshot-pause": snapshotPause, "trace-event": traceEvent, "trace-flood": traceFlood,
])
