;; For GIMP 2.10: looks for the file CORRELATE_PATTERN in the file CORRELATE_SCENE, and saves the scene
;; with its map as CORRELATE_RESULT.xcf and .png. All three are environment variables.
(let* ((setting (lambda (name) (car (gimp-getenv name))))
       (open (lambda (file) (car (gimp-file-load RUN-NONINTERACTIVE file file))))
       (picture (lambda (image) (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE))))
       (xcf (string-append (setting "CORRELATE_RESULT") ".xcf"))
       (png (string-append (setting "CORRELATE_RESULT") ".png"))
       (image (open (setting "CORRELATE_SCENE")))
       (pattern (picture (open (setting "CORRELATE_PATTERN")))))
  (if (not (= (car (gimp-image-base-type image)) RGB)) (gimp-image-convert-rgb image))
  (let ((result (plug-in-correlate-map RUN-NONINTERACTIVE image (picture image) pattern
                                       "normalized" "same" "luminance" 0.5 "heat" "auto" "auto")))
    (gimp-file-save RUN-NONINTERACTIVE image (car result) xcf xcf)
    (gimp-file-save RUN-NONINTERACTIVE image (picture image) png png)
    (gimp-message (string-append "Best match at x " (number->string (list-ref result 1))
                                 ", y " (number->string (list-ref result 2))
                                 ", score " (number->string (list-ref result 3))
                                 ", on " (list-ref result 4)))))
