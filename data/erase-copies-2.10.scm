;; For GIMP 2.10: paints over every copy of a pattern with the background colour, and returns how many there were.
(define (erase-copies scene-file pattern-file result-file)
  (let* ((open (lambda (file) (car (gimp-file-load RUN-NONINTERACTIVE file file))))
         (image (open scene-file))
         (pattern-image (open pattern-file))
         (scene (car (gimp-image-flatten image)))
         (pattern (car (gimp-image-merge-visible-layers pattern-image CLIP-TO-IMAGE)))
         (found (plug-in-correlate-find RUN-NONINTERACTIVE image scene pattern
                                        "normalized" "color" 0.8 1000 1 0 1 "selection" "auto"))
         (count (/ (vector-length (cadr found)) 5)))
    (if (> count 0) (gimp-drawable-edit-fill scene FILL-BACKGROUND))
    (gimp-file-save RUN-NONINTERACTIVE image scene result-file result-file)
    (for-each gimp-image-delete (list image pattern-image))
    count))
