import CoCore
import Testing

extension Contract {
    @Suite struct Tuples {
        @Test func tupleIsACollectionThatIsNilOutOfRange() async {
            await outside {
                let tuple = co_tuple(1, nil, "three")
                checkEqual(tuple.map { $0 == nil }, [false, true, false])
                checkEqual(tuple[2] as? String, "three")
                check(tuple[-1] == nil && tuple[3] == nil && co_tuple().isEmpty)
            }
        }

        @Test func unpackIgnoresExtraValuesAndLeavesMissingOnesNil() async {
            await outside {
                let short: (Int?, String?) = try co_unpack(co_tuple(1, "two", 3.0))
                check(short == (1, "two"))
                let (number, error, missing): (Int?, (any Error)?, String?) = try co_unpack(co_tuple(1, Boom()))
                check(number == 1 && error is Boom && missing == nil)
            }
        }

        @Test func wrappedNilIsNil() async {
            await outside {
                let wrapped: any Sendable = Int?.none
                let twice: any Sendable = Int??.some(nil)
                let (a, b, c): (Int?, String?, (any Sendable)?) = try co_unpack(co_tuple(wrapped, twice, wrapped))
                check(a == nil && b == nil && c == nil)
            }
        }

        @Test func wrongTypeNamesTheIndexAndBothTypes() async {
            await outside {
                let message = checkThrows(CoError.typeMismatch) {
                    try co_unpack(co_tuple("a", "b", UInt8(7))) as (String?, String?, Double?)
                }
                checkContains(message, "2", "UInt8", "Double")
            }
        }
    }
}
