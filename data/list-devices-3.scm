;; For GIMP 3: returns a line about each OpenCL device.
(define (list-devices)
  (let ((results (plug-in-correlate-devices #:run-mode RUN-NONINTERACTIVE)))
    (map (lambda (name details) (string-append name " (" details ")")) (car results) (cadr results))))
