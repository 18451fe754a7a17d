import Foundation
import FoundationNetworking

extension URLSession {
    /// Starts a `GET` of `url`. Otherwise the same as the form that takes a request.
    public func dataTaskFuture(for url: URL) -> CoFuture<(data: Data, response: URLResponse)> {
        dataTaskFuture(for: URLRequest(url: url))
    }

    /// Starts a data task, and returns a future of its reply, whatever the status.
    ///
    /// Any code may call it. Cancelling the future cancels the task.
    public func dataTaskFuture(for urlRequest: URLRequest) -> CoFuture<(data: Data, response: URLResponse)> {
        let promise: CoPromise<(data: Data, response: URLResponse)> = CoPromise()
        let task: URLSessionDataTask = dataTask(with: urlRequest) { data, response, error in
            guard error == nil, let response else { return promise.fail(error ?? URLError(.badServerResponse)) }
            promise.success((data ?? Data(), response))
        }
        task.resume()
        promise.whenCanceled(task.cancel)
        return promise
    }
}
