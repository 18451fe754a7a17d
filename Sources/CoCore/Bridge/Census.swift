import CCoCore

/// Live counts for the whole process, for tests. They are exact only while nothing else runs.
package enum Census {
    package static var coroutines: Int { cco_census(CCO_COUNT_COROUTINES) }
    package static var stacks: Int { cco_census(CCO_COUNT_STACKS) }
    package static var objects: Int { cco_census(CCO_COUNT_OBJECTS) }
}
