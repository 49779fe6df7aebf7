; What the command asks of GIMP; see headless_gimp.h. It runs in GIMP 2.10 and 3.
(define gimp-3 (char=? (string-ref (car (gimp-version)) 0) #\3))
(define (true? result) (not (memv (car result) '(0 #f))))
; GIMP 2.10 gives a list after its length, and takes a file's name twice.
(define (layers-of image) (vector->list (car (reverse (gimp-image-get-layers image)))))
(define (load-file name) (car (apply gimp-file-load RUN-NONINTERACTIVE name (if gimp-3 '() (list name)))))

(define (say word) (display (string-append "gimp-correlate: " word "\n")))

(define opened #f)
(define (open-file name)
  (if opened (gimp-image-delete opened))
  (set! opened (load-file name))
  (gimp-image-undo-disable opened)
  (if gimp-3 (gimp-image-policy-rotate opened FALSE)))

; Compositing would change the last bits of floats.
(define (looks-as-stored? layers)
  (and (null? (cdr layers))
       (not (true? (gimp-item-is-group (car layers))))
       (= (car (gimp-layer-get-opacity (car layers))) 100)
       (< (car (gimp-layer-get-mask (car layers))) 0)))

(define (write-tiff image layer name)
  (let* ((precision (car (gimp-image-get-precision image)))
         (curve (remainder precision 100)))
    (if (= (car (if gimp-3 (gimp-image-get-base-type image) (gimp-image-base-type image))) INDEXED)
        (gimp-image-convert-rgb image))
    ; Halves and doubles become floats.
    (if (memv (- precision curve) '(500 700)) (gimp-image-convert-precision image (+ 600 curve)))
    (gimp-selection-none image)
    (if gimp-3
        (eval (read (open-input-string (string-append
          "(file-tiff-export #:run-mode RUN-NONINTERACTIVE #:image " (number->string image) " #:file \"" name
          "\" #:include-exif TRUE #:include-xmp TRUE #:include-iptc TRUE #:include-color-profile TRUE)"))))
        (file-tiff-save RUN-NONINTERACTIVE image layer name name 0))))

; The visible layers, or for an index from 0 up, that layer from the bottom. Without any, nothing is written.
(define (export-picture index name)
  (let* ((image (car (gimp-image-duplicate opened)))
         (all (reverse (layers-of image)))
         (shown '()))
    (for-each (lambda (layer)
                (if (if (< index 0) (true? (gimp-item-get-visible layer)) (= layer (list-ref all index)))
                    (set! shown (cons layer shown))
                    (gimp-image-remove-layer image layer)))
              all)
    (when (pair? shown)
      (gimp-item-set-visible (car shown) TRUE)
      (if (>= index 0) (gimp-image-resize-to-layers image))
      (let ((layer (if (looks-as-stored? shown) (car shown) (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE)))))
        (gimp-item-set-lock-position layer FALSE)
        (gimp-item-set-lock-content layer FALSE)
        (gimp-layer-resize-to-image-size layer)
        (write-tiff image layer name)))
    (gimp-image-delete image)))

(define parent 0)
(define newest #f)

; The file gives the image its precision, profile, resolution and metadata.
(define (begin-image name width height group)
  (open-file name)
  (for-each (lambda (layer) (gimp-image-remove-layer opened layer)) (layers-of opened))
  (gimp-image-resize opened width height 0 0)
  (set! parent (if gimp-3 -1 0))
  (when (> (string-length group) 0)
    (let ((made (car (if gimp-3 (gimp-group-layer-new opened group) (gimp-layer-group-new opened)))))
      (gimp-image-insert-layer opened made parent 0)
      (gimp-item-set-name made group)
      (set! parent made))))

(define (insert-file name)
  (let ((layer (car (gimp-file-load-layer RUN-NONINTERACTIVE opened name))))
    (gimp-image-insert-layer opened layer parent 0)
    layer))

(define (add-layer name title x y mode)
  (set! newest (insert-file name))
  (gimp-item-set-name newest title)
  (gimp-layer-set-offsets newest x y)
  (gimp-layer-set-mode newest mode)
  (unless (= mode LAYER-MODE-NORMAL)
    (gimp-layer-set-composite-mode newest LAYER-COMPOSITE-UNION)
    (gimp-layer-add-mask newest (car (gimp-layer-create-mask newest ADD-MASK-WHITE)))))

(define (add-mask name)
  (let ((alpha (insert-file name)))
    (gimp-layer-add-mask newest (car (gimp-layer-create-mask alpha ADD-MASK-ALPHA)))
    (gimp-image-remove-layer opened alpha)
    (gimp-layer-set-composite-space newest LAYER-COLOR-SPACE-RGB-PERCEPTUAL)))

(define (save-image seal name)
  (gimp-image-attach-parasite opened (list "gimp-correlate-seal" 1 seal))
  (if gimp-3
      (gimp-file-save RUN-NONINTERACTIVE opened name -1)
      (gimp-file-save RUN-NONINTERACTIVE opened newest name name)))
