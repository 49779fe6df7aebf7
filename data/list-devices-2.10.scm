;; For GIMP 2.10: returns a line about each OpenCL device.
(define (list-devices)
  (let ((results (plug-in-correlate-devices RUN-NONINTERACTIVE)))
    (map (lambda (name details) (string-append name " (" details ")")) (list-ref results 1) (list-ref results 3))))
